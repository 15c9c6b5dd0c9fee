/* Both ends of the questions about an overlay. Its keys and contacts are on its nodes' cards, and
 * neither a report nor a plan has anything of those but hosts and process ids. */
#include "flexpath/gateway/far.h"

#include "flexpath/gateway/errand.h"
#include "stones/overlay/plan.h"

cairn_status fp_answer_report(fp_errand_job *job)
{
    cairn_report *report;

    CM_TRY(cairn_report_overlay(job->path, &report, job->timeout));
    report->name = job->name;
    report_put(&job->out, report);
    cairn_report_free(report);
    return CAIRN_OK;
}

static cairn_status get_report(const char *url, cairn_report **report, double timeout)
{
    parcel asked = fp_query_request(url), in;
    cairn_status status = fp_ask_gateway(url, NULL, FP_ASK_REPORT, timeout, &asked, &in);

    *report = status == CAIRN_OK ? report_take(&in) : NULL;
    return fp_query_conclude(&in, status);
}

static void put_plan(parcel *out, const cairn_plan *plan)
{
    parcel_put_number(out, plan_basis(plan));
    plan_put(out, plan);
}

static cairn_plan *take_plan(parcel *in)
{
    uint64_t basis = parcel_take_number(in);
    cairn_plan *plan = plan_take(in);

    if (plan)
        plan_set_basis(plan, basis);
    return plan;
}

cairn_status fp_answer_plan(fp_errand_job *job)
{
    cairn_plan *plan;

    CM_TRY(cairn_overlay_plan(job->path, &plan));
    put_plan(&job->out, plan);
    cairn_plan_free(plan);
    return CAIRN_OK;
}

static cairn_status get_plan(const char *url, cairn_plan **plan)
{
    parcel asked = fp_query_request(url), in;
    cairn_status status = fp_ask_gateway(url, NULL, FP_ASK_PLAN, FP_LOOK_LIMIT, &asked, &in);

    *plan = status == CAIRN_OK ? take_plan(&in) : NULL;
    return fp_query_conclude(&in, status);
}

static void note_change(const char *change, void *out)
{
    parcel_put_text(out, change);
}

/* The guest's plan is never checked or run. What is deployed is the one in force, with its code. */
static cairn_status deploy_snippets(fp_errand_job *job, cairn_plan *plan, const cairn_plan *offered)
{
    if (plan_basis(offered) && plan_basis(offered) != plan_basis(plan))
        return cm_fail(CAIRN_IN_USE, "another plan has been deployed since this one was read");

    cairn_status status = plan_graft(plan, offered);

    if (status == CAIRN_DENIED)
        cm_set_error("a key may change only snippets and their parameters, and %s; nothing has "
                     "changed",
                     cairn_last_error());
    CM_TRY(status);
    CM_TRY(cairn_overlay_deploy(job->path, plan, note_change, &job->out, job->timeout));
    parcel_put_text(&job->out, NULL);
    return CAIRN_OK;
}

cairn_status fp_answer_deploy(fp_errand_job *job)
{
    cairn_plan *offered = take_plan(&job->in), *plan = NULL;
    cairn_status status = offered ? cairn_overlay_plan(job->path, &plan) : parcel_status(&job->in);

    if (plan)
        status = deploy_snippets(job, plan, offered);
    cairn_plan_free(plan);
    cairn_plan_free(offered);
    return status;
}

static cairn_status deploy(const char *url, const cairn_plan *plan, cairn_change_visitor *changed,
                           void *arg, double timeout)
{
    CM_TRY(cairn_plan_check(plan, NULL, NULL, NULL));

    parcel asked = fp_query_request(url), in;

    put_plan(&asked, plan);

    cairn_status status = fp_ask_gateway(url, NULL, FP_ASK_DEPLOY, timeout, &asked, &in);

    for (const char *change; status == CAIRN_OK && changed && (change = parcel_take_text(&in));)
        changed(change, arg);
    return fp_query_conclude(&in, status);
}

const overlay_far fp_far_overlays = {get_report, get_plan, deploy};
