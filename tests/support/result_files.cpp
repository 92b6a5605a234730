#include "tests/support/result_files.h"

#include <fmt/format.h>

namespace shardscope::test {

std::string gridCsv(std::string_view rows)
{
    return fmt::format("model_size,world_size,batch_size,dp_degree,hp_degree,pp_degree,num_microbatches,latency,"
                       "throughput,peak_memory\n{}",
                       rows);
}

std::string twoModelsCsv()
{
    return gridCsv("a,1,10,1,1,1,1,0.1,100,8e9\n"
                   "a,4,60,4,1,1,1,0.2,300,30e9\n"
                   "a,2,10,2,1,1,1,0.05,200,5e9\n"
                   "a,4,30,1,1,4,2,0.2,150,4e9\n"
                   "a,4,40,2,2,1,1,0.1,400,6e9\n"
                   "a,4,40,1,4,1,1,-1,-40,-1\n"
                   "b,4,10,1,4,1,1,0.2,50,1e9\n"
                   "b,4,40,1,1,4,4,0.5,80,2e9\n"
                   "b,4,60,1,2,2,2,0.5,120,3e9\n");
}

std::string writeBenchmarks(const Scratch& scratch)
{
    std::string speed = "// warm-up\n";
    std::string memory;
    const auto add = [&](std::string_view algorithm, int batch, double seconds, int mebibytes) {
        const std::string start =
            fmt::format(R"({{"network": "bert", "algorithm": {}, "batch_size": {})", algorithm, batch);
        speed += fmt::format("{}, \"ips\": {}, \"bacth_time\": 9}}\n", start, batch / seconds);
        memory += fmt::format("{}, \"peak\": {}}}\n", start, mebibytes);
    };
    add("null", 4, 0.01, 1);
    for (const int batch : {4, 1, 2})
        add(batch == 1 ? "\"None\"" : "null", batch, 0.1 + 0.01 * batch, 1000 + 2000 * batch);
    for (const int batch : {10, 20, 40})
        add("\"ckpt\"", batch, 0.1 + 0.015 * batch, 1000 + 200 * batch);
    speed += R"({"network": "bert", "algorithm": null, "batch_size": 8, "ips": -1})"
             "\n"
             R"({"network": "other", "algorithm": null, "batch_size": 4, "ips": 999})";
    scratch.write("benchmarks/text/v100/results/speed_results.json", speed);
    scratch.write("benchmarks/text/v100/results/mem_results.json", memory);
    scratch.write("benchmarks/text/4v100/results/speed_results.json",
                  R"({"network": "bert", "algorithm": null, "batch_size": 4, "ips": 100})");
    scratch.write("benchmarks/text/4v100/results/mem_results.json", "");
    return scratch.path("benchmarks");
}

std::shared_ptr<const RunTable> runsOf(const std::vector<std::string>& paths, const ColumnMap& columns)
{
    auto all = std::make_shared<RunTable>();
    for (Input& input : readInputs(paths, {columns}))
        appendRuns(*all, std::move(*runsIn(input)));
    return all;
}

const BatchSeries& seriesNamed(const SeriesSet& set, std::string_view name, std::int64_t gpus)
{
    const auto found = std::ranges::find_if(
        set.series, [&](const BatchSeries& series) { return series.name == name && series.gpus == gpus; });
    return set.series.at(found - set.series.begin());
}

} // namespace shardscope::test
