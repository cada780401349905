#include "support/confine.h"

#include "support/suite.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

bool write_text(const char *path, const char *text)
{
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    return file >= 0 && write(file, text, strlen(text)) == (ssize_t)strlen(text) && close(file) == 0;
}

static bool become_root_of_a_user_namespace(void)
{
    char user[32];
    char group[32];
    snprintf(user, sizeof user, "0 %u 1", geteuid());
    snprintf(group, sizeof group, "0 %u 1", getegid());
    return unshare(CLONE_NEWUSER) == 0 && write_text("/proc/self/uid_map", user) &&
           write_text("/proc/self/setgroups", "deny") && write_text("/proc/self/gid_map", group);
}

static bool try_to_confine(int flags)
{
    flags |= CLONE_NEWNS;
    return (unshare(flags) == 0 || (become_root_of_a_user_namespace() && unshare(flags) == 0)) &&
           mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0;
}

void skip_unless_confinable(void)
{
    int status = 0;
    pid_t child = fork();
    if (child == 0)
        _exit(!try_to_confine(CLONE_NEWPID | CLONE_NEWUTS));
    if (waitpid(child, &status, 0) == child && status == 0)
        return;
    print_message("This user may not make mount and PID namespaces.\n");
    skip();
}

void confine(int flags)
{
    REQUIRE(try_to_confine(flags));
}

void confine_mount(const char *directory, const char *options)
{
    confine(0);
    REQUIRE(mount("tmpfs", directory, "tmpfs", 0, options) == 0);
}

void confine_system_calls(struct sock_filter *rules, unsigned short count)
{
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){count, rules}) == 0);
}
