/* Forms a team by name. Rank 0 listens on an abstract socket, which vanishes with it, and relays the
 * exchanges. Both ends check that the other is the same user. */
#include "core/form.h"
#include "core/request.h"
#include "core/settings.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define DEFAULT_PATIENCE (60 * SECOND)

enum { MAX_NAME = 64 };

struct meeting {
    const char *name;
    int rank, size;
    struct sockaddr_un address;
    socklen_t address_length;
    uint64_t deadline;
    int *sockets; /* by rank; all but rank 0 have only the one to rank 0 */
    /* Rank 0 sends this ahead of each answer, and instead of it after a failure. */
    struct verdict {
        int32_t status;
        char text[ERROR_TEXT_BYTES];
    } verdict;
};

struct greeting {
    int32_t rank, size;
};

static uint64_t time_left(const struct meeting *meeting)
{
    return meeting->deadline - min_size(meeting->deadline, clock_ns(CLOCK_MONOTONIC));
}

/* Whether the socket, which may be -1, became ready in that time. It may return sooner, since the awaited rank may
 * first need one of this process's started calls to advance. */
static bool await_socket(int socket, short way, uint64_t longest)
{
    longest = requests_advance() ? 0 : requests_pending() ? min_size(longest, 100 * MICROSECOND) : longest;
    struct timespec limit = {(time_t)(longest / SECOND), (long)(longest % SECOND)};
    return ppoll(&(struct pollfd){socket, way, 0}, 1, &limit, NULL) > 0;
}

static corale_status transfer(const struct meeting *meeting, int socket, int peer, void *data, size_t bytes, short way)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t count = way == POLLIN ? recv(socket, (char *)data + done, bytes - done, MSG_DONTWAIT)
                                      : send(socket, (char *)data + done, bytes - done, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || (errno != EAGAIN && errno != EINTR))
            return FAIL(CORALE_ERR_PEER_LOST, "rank %d died while the team was forming", peer);
        else if (!await_socket(socket, way, time_left(meeting)) && !time_left(meeting))
            return FAIL(CORALE_ERR_TIMEOUT, "team '%s' did not form in time: rank %d does not answer", meeting->name,
                        peer);
    }
    return CORALE_OK;
}

static bool is_same_user(int socket)
{
    struct ucred peer;
    socklen_t length = sizeof peer;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0 && peer.uid == geteuid();
}

/* ---- Rank 0 ---- */

static corale_status admit(struct meeting *meeting, int guest, int *present)
{
    struct greeting greeting;
    if (!is_same_user(guest) || transfer(meeting, guest, -1, &greeting, sizeof greeting, POLLIN) != CORALE_OK) {
        close(guest);
        return CORALE_OK;
    }
    bool welcome = greeting.size == meeting->size && greeting.rank > 0 && greeting.rank < meeting->size &&
                   meeting->sockets[greeting.rank] < 0;
    /* An unwelcome guest takes rank 0's unused entry, and so hears why. */
    meeting->sockets[welcome ? greeting.rank : 0] = guest;
    ++*present;
    if (greeting.size != meeting->size)
        return FAIL(CORALE_ERR_MISMATCH, "rank 0 joins team '%s' with size %d, but rank %d with size %d", meeting->name,
                    meeting->size, greeting.rank, greeting.size);
    return welcome ? CORALE_OK
                   : FAIL(CORALE_ERR_MISMATCH, "two processes join team '%s' as rank %d", meeting->name, greeting.rank);
}

/* A guest sends nothing more until rank 0 answers, so a hang-up is a death. */
static corale_status check_guests(const struct meeting *meeting, int present)
{
    int missing = 0;
    for (int rank = meeting->size - 1; rank > 0; rank--) {
        struct pollfd guest = {meeting->sockets[rank], POLLRDHUP, 0};
        if (guest.fd < 0)
            missing = rank;
        else if (poll(&guest, 1, 0) > 0 && time_left(meeting))
            return FAIL(CORALE_ERR_PEER_LOST, "rank %d died while the team was forming", rank);
    }
    if (time_left(meeting))
        return CORALE_OK;
    return FAIL(CORALE_ERR_TIMEOUT,
                "team '%s' did not form in time: %d of %d ranks have not arrived, the first being rank %d",
                meeting->name, meeting->size - present, meeting->size, missing);
}

static corale_status gather_guests(struct meeting *meeting, int door)
{
    if (bind(door, (const struct sockaddr *)&meeting->address, meeting->address_length) != 0)
        return errno == EADDRINUSE ? FAIL(CORALE_ERR_MISMATCH, "two processes join team '%s' as rank 0", meeting->name)
                                   : FAIL(CORALE_ERR_RESOURCE, "bind: %m");
    corale_status status = listen(door, meeting->size) == 0 ? CORALE_OK : FAIL(CORALE_ERR_RESOURCE, "listen: %m");
    for (int present = 1; status == CORALE_OK && present < meeting->size;) {
        if (!await_socket(door, POLLIN, 50 * MILLISECOND)) {
            status = check_guests(meeting, present);
            continue;
        }
        int guest = accept4(door, NULL, NULL, SOCK_CLOEXEC);
        if (guest >= 0)
            status = admit(meeting, guest, &present);
        else if (errno != EINTR && errno != ECONNABORTED)
            status = FAIL(CORALE_ERR_RESOURCE, "rank 0 needs a descriptor for each rank while the team forms: %m");
    }
    return status;
}

/* A guest that dies meanwhile is found by the next exchange, or by the first collective. */
static void answer_guests(struct meeting *meeting, void *all, size_t bytes)
{
    for (int rank = 0; rank < meeting->size; rank++) {
        int guest = meeting->sockets[rank];
        if (guest >= 0 &&
            transfer(meeting, guest, rank, &meeting->verdict, sizeof meeting->verdict, POLLOUT) == CORALE_OK)
            transfer(meeting, guest, rank, all, bytes, POLLOUT);
    }
}

/* ---- The other ranks ---- */

static corale_status knock(struct meeting *meeting, int socket)
{
    for (uint64_t pause = 50 * MICROSECOND;
         connect(socket, (const struct sockaddr *)&meeting->address, meeting->address_length) != 0;) {
        if (errno != ECONNREFUSED && errno != EINTR)
            return FAIL(CORALE_ERR_RESOURCE, "connect: %m");
        if (!time_left(meeting))
            return FAIL(CORALE_ERR_TIMEOUT, "team '%s' did not form in time: rank 0 has not arrived", meeting->name);
        await_socket(-1, 0, pause);
        pause = min_size(2 * pause, 10 * MILLISECOND);
    }
    if (!is_same_user(socket))
        return FAIL(CORALE_ERR_UNREACHABLE, "another user holds the name '%s'", meeting->name);
    /* Rank 0 knows who is missing: give it time to say so. */
    meeting->deadline = clock_ns(CLOCK_MONOTONIC) + time_left(meeting) + SECOND;
    return transfer(meeting, socket, 0, &(struct greeting){meeting->rank, meeting->size}, sizeof(struct greeting),
                    POLLOUT);
}

/* ---- Both ---- */

static corale_status note(struct meeting *meeting, corale_status status)
{
    meeting->verdict.status = (int32_t)status;
    if (status != CORALE_OK)
        snprintf(meeting->verdict.text, sizeof meeting->verdict.text, "%s", corale_error());
    return status;
}

static corale_status hear_answer(struct meeting *meeting, void *all, size_t bytes)
{
    struct verdict verdict;
    corale_status status = transfer(meeting, meeting->sockets[0], 0, &verdict, sizeof verdict, POLLIN);
    if (status == CORALE_OK && verdict.status != CORALE_OK)
        return FAIL((corale_status)verdict.status, "%.*s", ERROR_TEXT_BYTES - 1, verdict.text);
    return status != CORALE_OK ? status : transfer(meeting, meeting->sockets[0], 0, all, bytes, POLLIN);
}

static int allgather(void *context, const void *mine, void *all, size_t bytes)
{
    struct meeting *meeting = context;
    corale_status status = CORALE_OK;
    if (meeting->rank != 0) {
        /* If this fails, rank 0 has gone, and may have left its reason. */
        transfer(meeting, meeting->sockets[0], 0, (void *)mine, bytes, POLLOUT);
        return (int)note(meeting, hear_answer(meeting, all, (size_t)meeting->size * bytes));
    }
    memcpy(all, mine, bytes);
    for (int rank = 1; status == CORALE_OK && rank < meeting->size; rank++)
        status = transfer(meeting, meeting->sockets[rank], rank, (char *)all + (size_t)rank * bytes, bytes, POLLIN);
    if (note(meeting, status) == CORALE_OK)
        answer_guests(meeting, all, (size_t)meeting->size * bytes);
    return (int)status;
}

static corale_status meet(struct meeting *meeting, corale_team **team)
{
    int own = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (own < 0)
        return FAIL(CORALE_ERR_RESOURCE, "socket: %m");
    if (meeting->rank == 0) {
        note(meeting, gather_guests(meeting, own));
        close(own);
    } else {
        note(meeting, knock(meeting, meeting->sockets[0] = own));
    }
    corale_status status = CORALE_OK;
    if (meeting->verdict.status == CORALE_OK)
        status = team_form(&(corale_host){meeting->rank, meeting->size, allgather, NULL, meeting}, NULL, NULL, team);
    if (meeting->verdict.status == CORALE_OK)
        return status;
    if (meeting->rank == 0)
        answer_guests(meeting, NULL, 0);
    return FAIL((corale_status)meeting->verdict.status, "%s", meeting->verdict.text);
}

corale_status corale_team_join(const char *name, int rank, int size, corale_team **team)
{
    if (!team || !name || !*name || strlen(name) > MAX_NAME)
        return FAIL(CORALE_ERR_ARGUMENT, "corale_team_join: %s", team ? "a name has 1 to 64 bytes" : "`team` is NULL");
    if (rank < 0 || rank >= size || size > MAX_TEAM_SIZE)
        return FAIL(CORALE_ERR_ARGUMENT, "corale_team_join: there is no rank %d in a team of %d (at most %d)", rank,
                    size, MAX_TEAM_SIZE);
    uint64_t patience = settings_get()->timeout_ms * MILLISECOND;
    struct meeting meeting = {name, rank, size, .address.sun_family = AF_UNIX,
                              .deadline = clock_ns(CLOCK_MONOTONIC) + (patience ? patience : DEFAULT_PATIENCE)};
    int length =
        snprintf(meeting.address.sun_path + 1, sizeof meeting.address.sun_path - 1, "corale/%u/%s", geteuid(), name);
    meeting.address_length = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
    int sockets[rank == 0 ? size : 1];
    meeting.sockets = memset(sockets, -1, sizeof sockets);

    *team = NULL;
    corale_status status = meet(&meeting, team);
    for (size_t i = 0; i < COUNT_OF(sockets); i++)
        if (sockets[i] >= 0)
            close(sockets[i]);
    return status;
}
