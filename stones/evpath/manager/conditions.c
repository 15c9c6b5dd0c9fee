#include "stones/evpath/manager/manager.h"

typedef struct ev_condition {
    int number;
    unsigned waiters;
    bool signalled, failed;
    CMConnection conn;
    void *data;
    ev_answer *answer;
} ev_condition;

static size_t index_of(CManager cm, int number)
{
    size_t index = cm->conditions.count;

    while (index-- && cm->conditions.at[index]->number != number)
        continue;
    return index;
}

static ev_condition *find(CManager cm, int number)
{
    size_t index = index_of(cm, number);

    return index == SIZE_MAX ? NULL : cm->conditions.at[index];
}

/* Takes the lock, whether or not there is one. */
static ev_condition *lock_and_find(CManager cm, int number)
{
    ev_lock(cm);

    ev_condition *found = find(cm, number);

    if (!found)
        ev_say("there is no condition %d; one is freed when it has been waited for", number);
    return found;
}

static int create(CManager cm, CMConnection conn, ev_answer *answer)
{
    ev_condition *made = ev_allocate(sizeof *made);
    int number = -1;

    ev_lock(cm);
    if (made && EV_PUSH(&cm->conditions, made)) {
        number = cm->last_condition = cm->last_condition % INT32_MAX + 1;
        *made =
            (ev_condition){number, .failed = conn && conn->closed, .conn = conn, .answer = answer};
    } else {
        free(made);
    }
    ev_unlock(cm);
    return number;
}

int CMCondition_get(CManager cm, CMConnection depends_on)
{
    return create(cm, depends_on, NULL);
}

int ev_expect_answer(CMConnection conn, ev_answer *answer)
{
    return create(conn->cm, conn, answer);
}

void ev_give_answer(CMConnection conn, const ev_answer *answer)
{
    ev_lock(conn->cm);

    ev_condition *found = find(conn->cm, answer->condition);

    if (found && found->conn == conn && found->answer && !found->signalled) {
        *found->answer = (ev_answer){answer->condition, answer->result, ev_copy_text(answer->text)};
        found->signalled = true;
        ev_stir(conn->cm);
    }
    ev_unlock(conn->cm);
}

void CMCondition_signal(CManager cm, int condition)
{
    ev_condition *found = lock_and_find(cm, condition);

    if (found)
        found->signalled = true;
    if (found && found->waiters)
        ev_stir(cm);
    ev_unlock(cm);
}

void ev_fail_conditions(CMConnection conn)
{
    CManager cm = conn->cm;

    for (size_t i = 0; i < cm->conditions.count; i++) {
        ev_condition *next = cm->conditions.at[i];

        next->failed |= next->conn == conn && !next->signalled;
    }
    ev_stir(cm);
}

static bool is_settled(void *condition)
{
    return ((ev_condition *)condition)->signalled || ((ev_condition *)condition)->failed;
}

int CMCondition_wait(CManager cm, int condition)
{
    ev_condition *found = lock_and_find(cm, condition);

    if (found) {
        found->waiters++;
        cm->visitors++;
    }
    ev_unlock(cm);
    if (!found)
        return -1;
    ev_wait(cm, is_settled, found, INFINITY,
            found->answer ? "the answer to a remote call" : "a CMCondition to be signalled");
    ev_lock(cm);

    bool signalled = found->signalled;

    if (--found->waiters == 0) {
        size_t index = index_of(cm, condition);

        EV_REMOVE(&cm->conditions, index);
        free(found);
    }
    ev_unlock(cm);
    ev_depart(cm);
    return signalled;
}

static ev_condition look_at(CManager cm, int condition)
{
    const ev_condition *found = lock_and_find(cm, condition);
    ev_condition copy = found ? *found : (ev_condition){0};

    ev_unlock(cm);
    return copy;
}

int CMCondition_has_signaled(CManager cm, int condition)
{
    ev_condition seen = look_at(cm, condition);

    return seen.number ? seen.signalled : -1;
}

int CMCondition_has_failed(CManager cm, int condition)
{
    ev_condition seen = look_at(cm, condition);

    return seen.number ? seen.failed : -1;
}

void *CMCondition_get_client_data(CManager cm, int condition)
{
    return look_at(cm, condition).data;
}

void CMCondition_set_client_data(CManager cm, int condition, void *data)
{
    ev_condition *found = lock_and_find(cm, condition);

    if (found)
        found->data = data;
    ev_unlock(cm);
}

void ev_clear_conditions(CManager cm)
{
    for (size_t i = 0; i < cm->conditions.count; i++)
        free(cm->conditions.at[i]);
    free(cm->conditions.at);
}
