#include "core/formats/tables/measured_row.h"
#include "core/formats/tables/run_csv.h"
#include "core/presets/presets.h"

namespace shardscope {
namespace {

constexpr auto servingColumns = columnsCalled(
    {"input_tokens", "output_tokens", "gpu",     "tp",     "concurrency", "ttft_s", "tpot_s", "output_tokens_per_s",
     "id",           "source",        "engine",  "model",  "config",      "gpus",   "pp",     "ep",
     "dp_attention", "weight_bits",   "kv_bits", "assumed"});
constexpr int requiredServingColumns = 4;

class ServingRow : public MeasuredRow<servingColumns> {
public:
    using MeasuredRow::MeasuredRow;

    MeasuredRun read(int number)
    {
        MeasuredRun run = labelled(number);
        run.framework = word("engine");
        run.device = word("gpu");
        if (configOf(run) == nullptr && isEmpty("config"))
            readPreset(run);
        run.strategy = readStrategy();
        run.workload = {.sequence = count("input_tokens", maxSequenceLength),
                        .mode = Mode::Inference,
                        .newTokens = count("output_tokens", maxNewTokens),
                        .cacheFormat = formatIn("kv_bits"),
                        .serving = {Batching::Continuous, countOr("concurrency", 0, maxConcurrency, 0)}};
        readWeights(run);
        run.served[ServedFigure::FirstToken] = table().figure(Column("ttft_s"));
        run.served[ServedFigure::PerToken] = table().figure(Column("tpot_s"));
        run.served[ServedFigure::Throughput] = table().figure(Column("output_tokens_per_s"));
        run.unsupported = unsupported();
        return run;
    }

private:
    void readPreset(MeasuredRun& run)
    try {
        run.model = modelPreset(text("model"));
    } catch (const InputError& error) {
        refuse(error.what());
    }

    /// The table's tp counts all the GPUs of a stage, as SGLang's does, and its GPUs beyond tp × pp are replicas.
    Strategy readStrategy()
    {
        Strategy strategy{.pp = countOr("pp", 1, maxLayers), .ep = countOr("ep", 1, maxExperts)};
        const int stageGpus = std::max(count("tp", maxExperts), strategy.ep);
        const int replicaGpus = stageGpus * strategy.pp;
        const int gpus = std::max(replicaGpus, countOr("gpus", 1, maxDevices));
        if (gpus % replicaGpus != 0)
            table().fail(Column("gpus"), fmt::format("{} is no multiple of tp × pp, which is {}", gpus, replicaGpus),
                         "Correct it or the degrees");
        const bool splitsRequests = flagOr("dp_attention", false);
        strategy.tp = splitsRequests ? 1 : stageGpus;
        strategy.dp = gpus / strategy.pp / strategy.tp;
        // Experts that are cut over all those GPUs take as much memory and traffic as whole ones that are dealt out.
        strategy.ep = splitsRequests ? stageGpus : strategy.ep;
        return strategy;
    }

    /// In such tables 8 bits are fp8 and 4 bits are NVFP4.
    NumberFormat formatIn(Column column)
    {
        const NumberFormat format = choiceOr(column, NumberFormat::Auto);
        return format == NumberFormat::Bits8   ? NumberFormat::Fp8
               : format == NumberFormat::Bits4 ? NumberFormat::Nvfp4
                                               : format;
    }

    /// gpt-oss, the model with attention sinks, comes in 4 bits only with its experts in MXFP4 and the rest in 16 bits.
    void readWeights(MeasuredRun& run)
    {
        Workload& workload = run.workload;
        workload.weightFormat = formatIn("weight_bits");
        if (word("weight_bits") == "4" && featuresOf(run.model).contains(Feature::Sinks))
            std::tie(workload.weightFormat, workload.expertFormat) =
                std::pair(NumberFormat::Bits16, NumberFormat::Mxfp4);
    }
};

} // namespace

bool isServingCsv(std::string_view text)
{
    return CsvTable::open(text, std::span(servingColumns).first(2), 2).has_value();
}

MeasuredTable readServingCsv(std::string_view text, const std::string& file, Warnings& warnings)
{
    return readMeasuredRows<ServingRow>(text, requiredServingColumns, file, warnings);
}

void writeServingPredictionsCsv(std::ostream& out, std::span<const MeasuredRun> runs, const Predictions& predictions)
{
    CsvWriter csv(out);
    csv.header({"id", "predicted_ttft_s", "predicted_tpot_s", "predicted_output_tokens_per_s"});
    for (std::size_t index = 0; index < runs.size(); ++index) {
        const std::optional<Prediction>& own = predictions[index];
        csv.text(runs[index].id);
        for (const ServedFigure figure : {ServedFigure::FirstToken, ServedFigure::PerToken, ServedFigure::Throughput})
            csv.number(own ? std::optional(own->served[figure]) : std::nullopt);
        csv.endRow();
    }
}

} // namespace shardscope
