#include "core/tuning.h"

#include "core/settings.h"
#include "core/survey.h"
#include "shmem/error.h"

#include <corale_lab.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_RULES = 1024, MAX_LINE = 1024, MAX_WORDS = 32 };

static const char magic[] = "corale-tuning";

struct words {
    char *at[MAX_WORDS];
    size_t count;
};

static struct words split(char *line)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    struct words words = {0};
    if (strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0)
        line += strlen(byte_order_mark);
    line[strcspn(line, "#")] = '\0';
    for (char *word; words.count < MAX_WORDS && (word = strsep(&line, " \t\r\n"));)
        if (*word)
            words.at[words.count++] = word;
    return words;
}

static corale_status read_version(const struct words *words)
{
    if (words->count != 2 || strcasecmp(words->at[0], magic) != 0)
        return FAIL(CORALE_ERR_SETTING, "expected '%s 1', in UTF-8 or ASCII", magic);
    if (strcmp(words->at[1], "1") != 0)
        return FAIL(CORALE_ERR_SETTING, "format version %s is unknown to corale %s", words->at[1], corale_version());
    return CORALE_OK;
}

static corale_status read_machine(const struct words *words, size_t line, struct tuning *tuning)
{
    if (words->count < 2 || strcasecmp(words->at[0], "machine") != 0)
        return FAIL(CORALE_ERR_SETTING, "expected 'machine NAME' or 'machine any'");
    char name[MAX_LINE] = "";
    for (size_t i = 1, used = 0; i < words->count; i++)
        used += (size_t)snprintf(name + used, sizeof name - used, i > 1 ? " %s" : "%s", words->at[i]);
    tuning->machine_line = line;
    if (strcasecmp(name, "any") != 0 && !(tuning->machine = strdup(name)))
        return FAIL(CORALE_ERR_RESOURCE, "out of memory");
    return CORALE_OK;
}

static corale_status read_limit(const char *word, const char *what, size_t *limit)
{
    *limit = SIZE_MAX;
    if (strcasecmp(word, "any") == 0 || settings_parse_size(word, limit))
        return CORALE_OK;
    return FAIL(CORALE_ERR_SETTING, "'%.40s' is neither a number of %s nor 'any'", word, what);
}

static corale_status read_rule(const struct words *words, struct rules *rules)
{
    if (words->count != 4)
        return FAIL(CORALE_ERR_SETTING, "expected COLLECTIVE MAX_RANKS MAX_BYTES ALGORITHM");
    if (rules->count == MAX_RULES)
        return FAIL(CORALE_ERR_SETTING, "more than %d rules", MAX_RULES);
    struct rule *rule = &rules->at[rules->count++];
    for (corale_collective collective = 0; collective < CORALE_COLLECTIVES; collective++)
        if (strcasecmp(words->at[0], corale_collective_name(collective)) == 0)
            rule->collectives = ONLY(collective);
    if (!rule->collectives)
        return FAIL(CORALE_ERR_SETTING, "there is no collective named '%.40s'", words->at[0]);
    corale_status status = read_limit(words->at[1], "ranks", &rule->max_ranks);
    if (status == CORALE_OK)
        status = read_limit(words->at[2], "bytes", &rule->max_bytes);
    rule->algorithm = &algorithm_default;
    if (status == CORALE_OK && strcasecmp(words->at[3], algorithm_default.name) != 0)
        status = algorithm_named(words->at[3], rule->collectives, &rule->algorithm);
    return status;
}

/* As fgets, but any of LF, CRLF and CR ends a line, and becomes LF. */
static bool next_line(FILE *file, char line[MAX_LINE])
{
    size_t used = 0;
    for (int c = 0; used < MAX_LINE - 1 && c != '\n' && (c = getc(file)) != EOF; line[used++] = (char)c) {
        if (c == '\r' && (c = getc(file)) != '\n') {
            ungetc(c, file);
            c = '\n';
        }
    }
    line[used] = '\0';
    return used > 0;
}

static corale_status read_lines(FILE *file, struct tuning *tuning)
{
    char line[MAX_LINE];
    int statements = 0;
    for (size_t number = 1; next_line(file, line); number++) {
        bool whole = strchr(line, '\n') || feof(file);
        struct words words = split(line);
        if (whole && words.count == 0)
            continue;
        statements++;
        corale_status status = !whole ? FAIL(CORALE_ERR_SETTING, "not UTF-8 text, or over %d bytes", MAX_LINE - 2)
                               : statements == 1 ? read_version(&words)
                               : statements == 2 ? read_machine(&words, number, tuning)
                                                 : read_rule(&words, &tuning->rules);
        if (status != CORALE_OK)
            return FAIL(status, "line %zu: %s", number, corale_error());
    }
    if (ferror(file))
        return FAIL(CORALE_ERR_SETTING, "cannot read it: %m");
    if (statements < 2)
        return FAIL(CORALE_ERR_SETTING, "it ends before its '%s' line", statements ? "machine" : magic);
    return CORALE_OK;
}

corale_status tuning_read(const char *path, struct tuning *tuning)
{
    *tuning = (struct tuning){0};
    FILE *file = fopen(path, "re");
    if (!file)
        return FAIL(CORALE_ERR_SETTING, "cannot open it: %m");
    tuning->rules.at = calloc(MAX_RULES, sizeof *tuning->rules.at);
    corale_status status = tuning->rules.at ? read_lines(file, tuning) : FAIL(CORALE_ERR_RESOURCE, "out of memory");
    fclose(file);
    return status;
}

void tuning_free(struct tuning *tuning)
{
    free(tuning->rules.at);
    free(tuning->machine);
}

corale_status tuning_check_machine(const struct tuning *tuning)
{
    if (!tuning->machine || strcasecmp(tuning->machine, survey_get()->name) == 0)
        return CORALE_OK;
    return FAIL(CORALE_ERR_SETTING, "line %zu: made for '%.80s', but this machine is '%s': run corale tune here",
                tuning->machine_line, tuning->machine, survey_get()->name);
}
