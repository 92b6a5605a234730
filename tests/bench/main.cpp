// docs/performance.md has the methods and the figures.

#include "tests/bench/bench.h"

#include <QProcess>

#include <fmt/format.h>

namespace shardscope::bench {
namespace {

struct Part {
    std::string_view name;
    std::string_view title;
    void (*run)();
};

constexpr std::array parts{
    Part{"rate", "GPT-3 175B on 512 A100, batch 1536, one thread", searchRate},
    Part{"search", "Llama 3.1 405B on 16,384 H100, batch 2048, sequence 8192, in the Search tab", wholeSearch},
    Part{"threads", "The same search without the window", searchThreads},
    Part{"mixed", "The whole search on a mixed cluster, uniform plans and stages of their own", mixedClusters},
    Part{"serving", "The front of a server, with the fewest GPUs for a rate", servingSearches},
    Part{"start", "Llama 3.1 70B on 512 H100, batch 1024, sequence 8192", start},
    Part{"degree", "A change of degree to the repainted Overview", degreeChanges},
    Part{"timeline", "A frame of the timeline", timelineFrames},
    Part{"scatter", "A frame of the scatter", scatterFrames},
    Part{"csv", "A million rows in DistIR's layout, in the Results tab", millionDistirRows},
    Part{"own-csv", "The same in our own, wider layout", millionOwnRows},
    Part{"trace", "A gigabyte of a PyTorch profiler's trace", profilerTrace},
    Part{"diagnose", "The traces of 64 ranks, read and diagnosed", diagnosedRanks},
    Part{"own-trace", "A gigabyte of our own", ownTrace},
    Part{"study", "The example study, from an empty folder", exampleStudy},
    Part{"scaling", "Ten times the job: one simulation with its timeline", scaling},
};

int run(const std::vector<std::string>& arguments)
{
    if (arguments.size() == 1) {
        int status = 0;
        for (const Part& part : parts)
            status |= QProcess::execute(arguments[0].c_str(), {QString::fromUtf8(part.name)});
        return status == 0 ? 0 : 1;
    }
    if (arguments[1] == firstFrameFlag) {
        firstFrame(arguments.at(2));
        return 0;
    }
    const auto* part = std::ranges::find(parts, arguments[1], &Part::name);
    if (part == parts.end()) {
        fmt::print(stderr, "Name one part, or none for all:\n");
        for (const Part& known : parts)
            fmt::print(stderr, "  {:<10}{}\n", known.name, known.title);
        return 2;
    }
    fmt::print("{}\n", part->title);
    part->run();
    return 0;
}

} // namespace
} // namespace shardscope::bench

int main(int argc, char** argv)
{
    try {
        return shardscope::bench::run({argv, argv + argc});
    } catch (const std::exception& error) {
        std::fputs(error.what(), stderr);
        return 1;
    }
}
