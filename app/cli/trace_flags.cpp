#include "app/cli/trace_flags.h"

#include "app/cli/result_text.h"

#include <fmt/format.h>

namespace shardscope {

std::optional<std::size_t> chosenStepOf(const Trace& trace, const Arguments& arguments, bool wantsOne)
{
    const std::optional<JsonNode> flag = arguments.find("--step");
    if (flag && trace.steps.empty())
        flag->fail("the trace marks no steps", "Leave the flag out");
    if (flag)
        return flag->count(1, static_cast<int>(trace.steps.size())) - 1;
    return wantsOne ? trace.typicalStep() : std::nullopt;
}

const TracedDevice& chosenDeviceOf(const Trace& trace, const Arguments& arguments)
{
    const std::optional<int> rank = arguments.count("--rank", 0, maxDevices);
    const auto found = std::ranges::find(trace.devices, rank, [](const TracedDevice& device) {
        return std::optional(device.rank.value_or(device.bars.device));
    });
    if (rank && found == trace.devices.end())
        throw InputError(trace.name, "--rank", "the trace has no such rank", "`shardscope inspect` lists its devices");
    return rank ? *found : trace.busiest();
}

std::string differenceText(const StepDifference& difference)
{
    const std::string verdict = verdictOn(difference);
    if (difference.parts.empty())
        return verdict + '\n';
    TextRows rows = tableOf(difference);
    std::string remedies;
    for (TextRow& row : rows) {
        if (&row != rows.data() && !row.back().empty() && !contains(verdict, row.back()))
            remedies += fmt::format("{}: {}.\n", row.front(), row.back());
        row.pop_back();
    }
    return verdict + "\n\n" + alignColumns(rows, 1) + (difference.remark.empty() ? "" : difference.remark + '\n') +
           remedies;
}

} // namespace shardscope
