#include "core/output/reports.h"
#include "core/step/uncertainty.h"

namespace shardscope {
namespace {

JsonValue stepJson(const SteadyState& state, StepKind kind)
{
    const RecurringStep& step = state.rhythm.steps[kind];
    if (step.count == 0)
        return {};
    return {{"time_s", toSeconds(state.stepTimes[kind])},
            {"share_of_time", state.secondsOf(kind) / state.cycleSeconds()},
            {"prompt_tokens", step.mix.promptTokens},
            {"decodes", step.mix.decodes}};
}

JsonValue steadyStateJson(const Result& result, const SteadyState& state)
{
    JsonValue delays = JsonValue::object();
    for (const Delay delay : allOf<Delay>())
        delays[keyOf(delay)] = state.delaySeconds[delay];
    JsonValue object{{"in_flight", result.totals.concurrency},
                     {"running", state.running * state.replicas},
                     {"waiting", state.waiting},
                     {"limited_by", keyOf(state.limit)},
                     {"kv_cache_room_bytes", jsonNumber(std::round(state.cache.roomBytes))},
                     {"kv_cache_requests", jsonNumber(state.cache.requests)},
                     {"prompt_step", stepJson(state, StepKind::WithPrompts)},
                     {"decode_step", stepJson(state, StepKind::Decode)},
                     {"first_token_parts_s", std::move(delays)}};
    if (const std::optional<PrefillPoolState>& pool = state.prefillPool)
        object["prefill_pool"] = {{"most_requests_per_s", pool->mostRequestsPerS},
                                  {"peak_memory_bytes", jsonNumber(pool->peakMemoryBytes)},
                                  {"transfer_bytes", jsonNumber(std::round(pool->transferBytes))},
                                  {"transfer_s", pool->transferSeconds}};
    return object;
}

JsonValue errorsJson(const ServingErrors& errors)
{
    JsonValue object = JsonValue::object();
    for (const ServedFigure figure : allOf<ServedFigure>())
        object[std::string(keyOf(figure)) + "_error"] = numberOrNull(errors[figure]);
    return object;
}

} // namespace

void addServing(JsonValue& object, const Result& result, const Budget& budget)
{
    if (!result.serving)
        return;
    const ServedRates rates = ratesOf(runOf(result));
    const double tokenSeconds = toSeconds(result.totals.tokens.each);
    const Bounds range = boundsOf(tokenSeconds, spreadOf(result.scenario).time);
    object.update({{"requests_per_s", rates.requestsPerS},
                   {"new_tokens_per_s_per_gpu", rates.tokensPerSPerGpu},
                   {"new_tokens_per_s_per_user", 1 / tokenSeconds},
                   {"time_per_token_range_s", {range.low, range.high}},
                   {"trainers", serversThatStart(result.scenario)},
                   {"serving", steadyStateJson(result, *result.serving)}});
    if (budget.pricePerGpuHour > 0)
        object["cost_per_million_tokens"] = rates.costOfMillionTokens(budget.pricePerGpuHour);
}

std::string servingSearchJson(const ServingAnswer& answer, const Scenario& scenario, double elapsedSeconds,
                              const Warnings& warnings)
{
    const auto runJson = [&](const Run& run) {
        const Result result = simulateStep(withRun(scenario, run));
        JsonValue plan = resultJson(result);
        addServing(plan, result, answer.outcome.table.budget);
        return plan;
    };
    JsonValue object = outcomeJson(answer.outcome, answer.summary, runJson, elapsedSeconds);
    object.update({{"answer", describe(answer)},
                   {"for_request_rate", answer.forRate ? runJson(*answer.forRate) : JsonValue()},
                   {"warnings", warnings}});
    return jsonText(object);
}

std::string scoreJson(const ServingScore& score, const Predictions& predictions, const Warnings& warnings)
{
    JsonValue object{{"rows", predictions.size()},
                     {"predicted", std::ranges::count_if(predictions, &std::optional<Prediction>::has_value)}};
    object.update(errorsJson(score.errors));
    for (const ServingScore::Source& source : score.sources) {
        JsonValue own{{"source", source.name}, {"rows", source.runs}};
        own.update(errorsJson(source.errors));
        object["sources"].push_back(std::move(own));
    }
    object["warnings"] = warnings;
    return jsonText(object);
}

} // namespace shardscope
