#include "core/base/text.h"
#include "core/formats/madmax/madmax.h"
#include "core/step/recording.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

using KindWord = std::pair<std::string_view, TimeCategory>;

constexpr auto blockWords = std::to_array<KindWord>({{"EMB", TimeCategory::Embedding},
                                                     {"MLPBot", TimeCategory::Gemm},
                                                     {"MLPTop", TimeCategory::Gemm},
                                                     {"Attn", TimeCategory::Gemm},
                                                     {"TransformerFC", TimeCategory::Gemm}});

constexpr auto trafficWords = std::to_array<KindWord>({{"wgt_ag", TimeCategory::AllGather},
                                                       {"wg_rs", TimeCategory::ReduceScatter},
                                                       {"act_ar", TimeCategory::AllReduce},
                                                       {"wg_ar", TimeCategory::AllReduce},
                                                       {"ar", TimeCategory::AllReduce},
                                                       {"all2all", TimeCategory::AllToAll},
                                                       {"act_all2all1", TimeCategory::AllToAll},
                                                       {"act_all2all2", TimeCategory::AllToAll}});

/// A name is a block with its index, "_f" or "_b", and for traffic "_c_" and a word. Only whole words are matched.
std::optional<TimeCategory> kindOf(std::string_view name, bool computes)
{
    constexpr std::string_view mark = "_c_";
    const std::size_t at = name.find(mark);
    if (!computes && at == std::string_view::npos)
        return std::nullopt;
    const std::string_view word =
        computes ? name.substr(0, name.find_first_of("_0123456789")) : name.substr(at + mark.size());
    const std::span<const KindWord> words = computes ? std::span<const KindWord>(blockWords) : trafficWords;
    const auto known = std::ranges::find(words, word, &KindWord::first);
    return known != words.end() ? std::optional(known->second) : std::nullopt;
}

Role roleOf(std::string_view name)
{
    const std::vector<std::string_view> parts = split(name, '_');
    return parts.size() > 1 && parts[1] == "b" ? Role::Backward : Role::Forward;
}

Interval timeOf(const JsonNode& event)
{
    constexpr double longestSeconds = 1e8;
    const double start = event.at("t_start").number(0, longestSeconds);
    const double end = event.find("t_end") ? event.at("t_end").number(start, longestSeconds)
                                           : start + event.at("duration").number(0, longestSeconds);
    if (std::abs(event.numberOr("duration", end - start, 0, longestSeconds) - (end - start)) > 1e-6 * end + 1e-9)
        event.fail("the duration is not t_end - t_start", "Correct one of the three; all are in seconds");
    return {fromSeconds(start), fromSeconds(end)};
}

void readStream(const JsonNode& list, bool computes, Recording& recording, Warnings& warnings)
{
    const TimeCategory fallback = computes ? TimeCategory::OtherCompute : TimeCategory::SendRecv;
    Duration freeAt{};
    std::vector<std::string> unknown;
    for (const JsonNode& node : list.items()) {
        std::string name = node.at("name").text();
        if (name.ends_with('.'))
            name.pop_back();
        const std::optional<TimeCategory> kind = kindOf(name, computes);
        if (!kind)
            unknown.push_back(name);
        Interval time = timeOf(node);
        // Rounding may move a start by a nanosecond.

        if (time.start + Duration(1) < freeAt)
            node.fail("the event starts before the one above it ends", "A stream runs one event at a time, in order");
        time = {std::max(time.start, freeAt), std::max(time.end, freeAt)};
        freeAt = time.end;
        const Role role = roleOf(name);
        recording.devices.front().events.push_back(
            {.time = time,
             .name = recording.names.indexOf(name),
             .stream = static_cast<std::uint16_t>(computes ? 0 : 1),
             .kind = kind.value_or(fallback),
             .role = role,
             .pass = role == Role::Forward ? PassKind::Forward : PassKind::Backward});
    }
    if (!unknown.empty())
        warnings.push_back(
            list.note(fmt::format("{}, such as \"{}\", of no kind that MAD-Max writes; shown as {}",
                                  formatCount(std::ssize(unknown), "event"), unknown.front(), labelOf(fallback))));
}

} // namespace

Trace readMadMaxStreams(const JsonNode& root, Warnings& warnings)
{
    Recording recording{.name = nameIn(root)};
    recording.devices.push_back({.name = "Device", .streams = {"compute", "comm."}});
    readStream(root.at("computation_stream"), true, recording, warnings);
    readStream(root.at("communication_stream"), false, recording, warnings);
    const auto takesTime = [](const TraceEvent& event) { return event.time.length() > Duration::zero(); };
    if (std::ranges::none_of(recording.devices.front().events, takesTime))
        root.fail("the streams hold no event that takes any time", "Write them again from a finished run");
    const Interval extent = recording.extent();
    return traceOf(std::move(recording), extent);
}

} // namespace shardscope
