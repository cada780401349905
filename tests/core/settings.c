/* Settings and tuning files. Each test has a process of its own, since the environment is read once. */
#include "core/settings.h"
#include "core/team.h"
#include "support/suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

JOB_TEST(every_default_is_a_valid_value, 1)
{
    const corale_setting *setting = NULL;
    for (int i = 0; (setting = corale_setting_at(i)); i++) {
        REQUIRE(strcmp(corale_get(setting->name), setting->initial) == 0 && *setting->help);
        REQUIRE_OK(corale_set(setting->name, setting->initial));
    }
}

JOB_TEST(values_are_read_as_people_write_them, 1)
{
    static const char *const sizes[] = {"65536", "64k", "64K", "64 KiB", "64kb", " 64K\r\n"};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        REQUIRE_OK(corale_set("ring", NULL));
        REQUIRE_OK(corale_set("RING", sizes[i]));
        REQUIRE(settings_get()->ring == 65536);
    }
    REQUIRE_OK(corale_set("timeout", "1.25s"));
    REQUIRE_OK(corale_set("crowded", "On"));
    REQUIRE_OK(corale_set("data_placement", "Node:3"));
    REQUIRE(settings_get()->timeout_ms == 1250 && settings_get()->crowded == ANSWER_YES);
    REQUIRE(settings_get()->data_placement == POLICY_NODE_0 + 3);
}

JOB_TEST(a_bad_value_is_named_and_changes_nothing, 1)
{
    static const char *const cases[][3] = {
        {"radix", "1", "from 2 to 64"},
        {"radix", "-4", "whole number"},
        {"ring", "12x", "whole number"},
        {"ring", "99999999999999999999", "whole number"},
        {"memory", "17179869185G", "whole number"},
        {"timeout", "soon", "seconds"},
        {"timeout", "1,5", "seconds"},
        {"crowded", "maybe", "no|yes|auto"},
        {"algorithm", "magic", "not one of*tree"},
        {"topology", "sockets:many", "synthetic"},
        {"data_placement", "node:", "whole number"},
        {"tuning", "/nonexistent/tuning", "cannot open"},
        {"tuning", "/", "cannot read"},
        {"tuning", "/dev/zero", "line 1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char pattern[128];
        const char *before = corale_get(cases[i][0]);
        snprintf(pattern, sizeof pattern, "%s*%s*%s", cases[i][0], cases[i][1], cases[i][2]);
        REQUIRE_ERROR(corale_set(cases[i][0], cases[i][1]), CORALE_ERR_SETTING, pattern);
        REQUIRE(corale_get(cases[i][0]) == before);
    }
    REQUIRE_ERROR(corale_set("radish", "4"), CORALE_ERR_SETTING, "radish");
    REQUIRE_OK(corale_settings_check());
}

JOB_TEST(a_bad_variable_on_one_rank_fails_the_team_on_all, 3)
{
    corale_host host = member_host(self);
    corale_team *team = NULL;
    if (self->rank == 2)
        setenv("CORALE_RADIX", "lots", 1);
    REQUIRE_ERROR(corale_team_create(&host, &team), CORALE_ERR_SETTING,
                  self->rank == 2 ? "CORALE_RADIX*lots" : "rank 2 has a bad setting");
    REQUIRE_OK(corale_set("radix", "3"));
    corale_team_free(member_team(self));
}

JOB_TEST(a_placement_that_cannot_be_had_is_an_error, 2)
{
    corale_host host = member_host(self);
    corale_team *team = NULL;
    void *buffer = NULL;
    REQUIRE_OK(corale_set("data_placement", "node:1000"));
    REQUIRE_ERROR(corale_team_create(&host, &team), CORALE_ERR_SETTING, "data_placement*node 1000");
    REQUIRE_ERROR(corale_alloc(1, &buffer), CORALE_ERR_SETTING, "node 1000");
}

static corale_status tune(const char *text)
{
    char path[32];
    FILE *file = tmpfile();
    REQUIRE(file && fputs(text, file) >= 0 && fflush(file) == 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(file));
    corale_status status = corale_set("tuning", path);
    fclose(file);
    return status;
}

static bool allreduce_takes(corale_team *team, size_t bytes, const char *algorithm)
{
    char data[257] = {0};
    REQUIRE_OK(corale_allreduce(team, CORALE_IN_PLACE, data, bytes, CORALE_BYTE, CORALE_SUM));
    return strcmp(corale_team_last_algorithm(team), algorithm) == 0;
}

/* The ranks read different spellings, so the team forms only if both mean the same. */
JOB_TEST(a_tuning_file_from_any_editor_chooses_the_algorithm, 2)
{
    REQUIRE_OK(tune(self->rank ? "corale-tuning 1\nmachine any\nallreduce 1 any flat\nallreduce 2 64 slices\n"
                                 "allreduce any 1024 tree\n"
                               : "\xef\xbb\xbf# by hand\r\n\r\nCorale-Tuning\t1\r\n  \r\nMACHINE Any # all\r\n"
                                 "allreduce 1 ANY flat\r AllReduce  2 64B Slices \r\r\nallreduce any 1K TREE"));
    corale_team *team = member_team(self);
    REQUIRE(allreduce_takes(team, 64, "slices") && allreduce_takes(team, 65, "tree"));
    corale_team_free(team);

    REQUIRE_OK(corale_set("algorithm", "flat"));
    team = member_team(self);
    REQUIRE(allreduce_takes(team, 64, "flat"));
    corale_team_free(team);
}

#define HEAD "corale-tuning 1\nmachine any\n"

JOB_TEST(a_default_rule_leaves_its_calls_to_the_built_in_ones, 2)
{
    REQUIRE_OK(
        tune(HEAD "allreduce 2 64 Default\nallreduce 2 128 tree\nallreduce 2 256 default\nallreduce any any slices\n"));
    corale_team *team = member_team(self);
    REQUIRE(allreduce_takes(team, 64, "flat") && allreduce_takes(team, 65, "tree"));
    REQUIRE(allreduce_takes(team, 256, "flat") && allreduce_takes(team, 257, "slices"));
    REQUIRE(team->slot_below[CORALE_ALLREDUCE] == 65);
    corale_team_free(team);
}

JOB_TEST(a_broken_tuning_file_is_refused_with_its_line_and_cause, 1)
{
    static const char *const cases[][2] = {
        {"", "ends before"},
        {"corale-tuning 1\n", "ends before its 'machine' line"},
        {"\n\nbcast any any tree\n", "line 3*corale-tuning 1"},
        {"corale-tuning 2\n", "line 1*version 2"},
        {"corale-tuning 1\r\nmachine Abacus x 1 cores\r\n", "line 2*Abacus*this machine"},
        {HEAD "\n# note\nbroadcast any any tree\n", "line 5*broadcast"},
        {HEAD "bcast few any tree\n", "line 3*few*ranks"},
        {HEAD "bcast any -1 tree\n", "line 3*-1*bytes"},
        {HEAD "bcast any any slices\n", "line 3*slices*tree"},
        {HEAD "bcast any any\n", "line 3*expected"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        REQUIRE_ERROR(tune(cases[i][0]), CORALE_ERR_SETTING, cases[i][1]);

    char text[2000];
    corale_machine machine;
    snprintf(text, sizeof text, HEAD "%1500s\n", "x");
    REQUIRE_ERROR(tune(text), CORALE_ERR_SETTING, "line 3*over");
    REQUIRE_OK(corale_machine_describe(&machine));
    snprintf(text, sizeof text, "corale-tuning 1\nmachine %s\n", machine.name);
    REQUIRE_OK(tune(text));
}

SUITE(cmocka_unit_test(every_default_is_a_valid_value), cmocka_unit_test(values_are_read_as_people_write_them),
      cmocka_unit_test(a_bad_value_is_named_and_changes_nothing),
      cmocka_unit_test(a_bad_variable_on_one_rank_fails_the_team_on_all),
      cmocka_unit_test(a_placement_that_cannot_be_had_is_an_error),
      cmocka_unit_test(a_tuning_file_from_any_editor_chooses_the_algorithm),
      cmocka_unit_test(a_default_rule_leaves_its_calls_to_the_built_in_ones),
      cmocka_unit_test(a_broken_tuning_file_is_refused_with_its_line_and_cause))
