#include "core/trainers/trl/arguments.h"

#include "core/base/text.h"
#include "core/presets/presets.h"
#include "core/syntax/unsimulated.h"
#include "core/trainers/launch_origin.h"
#include "core/trainers/lora_targets.h"
#include "core/trainers/readers.h"
#include "core/trainers/trainer_info.h"
#include "core/trainers/trl/terms.h"

namespace shardscope {
namespace {

constexpr auto unsimulatedInTrl = std::to_array<Unsimulated>({
    {"load_in_8bit", "LLM.int8"},
    {"use_dora", "DoRA"},
    {"lora_modules_to_save", "modules that are trained beside the adapters"},
    {"lora_target_parameters", "adapters on listed parameters"},
    {"parallelism_config", "tp or cp"},
    {"loss_type", "another loss", "nll chunked_nll dft"},
});

class TrainerReader {
public:
    TrainerReader(JsonNode arguments, Warnings& warnings)
        : m_arguments(std::move(arguments)),
          m_warnings(warnings),
          m_config{m_arguments.file(), Trainer::Trl,
                   stackPreset(m_arguments.mentions("deepspeed") ? trlDeepSpeedStack : infoOf(Trainer::Trl).stackName)}
    {
    }

    RunConfig read(const std::optional<JsonNode>& origin, const JobContext& context) &&
    {
        refuseUnsimulated(m_arguments, unsimulatedInTrl);
        if (origin)
            readOrigin(*origin, m_config, m_warnings);
        takeModelNamed(m_arguments.textOr("model_name_or_path", ""), context, m_config, m_warnings);
        m_config.microBatch = m_arguments.countOr("per_device_train_batch_size", 8, 1, maxGlobalBatch);
        m_config.microBatches = m_arguments.countOr("gradient_accumulation_steps", 1, 1, maxGlobalBatch);
        m_config.sequence = m_arguments.countOr("max_length", 1024, 1, maxSequenceLength);
        if (!isOn("packing"))
            m_warnings.push_back(
                m_arguments.note(fmt::format("without packing, samples may be shorter than the {} that are simulated; "
                                             "--mean-length N --packing padded says so",
                                             formatCount(m_config.sequence.value_or(0), "token"))));
        m_config.tuning = adapters();
        readSharding();
        readPrecision();
        readOptimizer();

        const bool usesLiger = isOn("use_liger_kernel");
        m_config.stack.fusedNorms = m_config.stack.fusedNorms || usesLiger;
        m_config.stack.fusedElementwise = m_config.stack.fusedElementwise || usesLiger;
        const std::string loss = m_arguments.textOr("loss_type", "chunked_nll");
        const bool fusesLoss = m_arguments.flagOr("liger_fused_linear_cross_entropy", usesLiger);
        m_config.strategy.execution.loss = fusesLoss || loss == "chunked_nll" ? Loss::Chunked : Loss::Plain;
        return std::move(m_config);
    }

private:
    bool isOn(std::string_view key) const { return m_arguments.flagOr(key, false); }

    Tuning adapters() const
    {
        if (!isOn("use_peft"))
            return {};
        // PEFT's own choice for the usual decoders.
        constexpr std::string_view usualModules = "q_proj v_proj";
        return {.loraRank = m_arguments.countOr("lora_r", 16, 1, maxLoraRank),
                .loraTargets = loraTargetsAt(m_arguments, "lora_target_modules", usualModules),
                .weightFormat = isOn("load_in_4bit") ? NumberFormat::Nf4 : NumberFormat::Auto};
    }

    void readSharding()
    {
        Strategy& strategy = m_config.strategy;
        strategy.recompute = m_arguments.flagOr("gradient_checkpointing", true) ? Recompute::Full : Recompute::None;
        if (const std::optional<JsonNode> deepSpeed = m_arguments.find("deepspeed"))
            followDeepSpeed(*deepSpeed, m_config, m_warnings);
        else if (lowercase(m_arguments.textOr("fsdp", "false")) != "false")
            readFsdp(m_arguments, m_config);
        readMesh(m_arguments, m_config);
        strategy.offload.activations = isOn("activation_offloading");
    }

    bool mixes() const { return isOn("fp16") || m_arguments.flagOr("bf16", true); }
    std::string loadedType() const { return m_arguments.textOr("dtype", "float32"); }

    void readPrecision()
    {
        m_config.precision = isOn("fp8")                                               ? Precision::Fp8
                             : isOn("fp16") || (!mixes() && loadedType() == "float16") ? Precision::Fp16
                             : mixes() || loadedType() != "float32"                    ? Precision::Bf16
                                                                                       : Precision::Fp32;
    }

    void readOptimizer()
    {
        // DeepSpeed's config has named one.
        if (m_config.optimizer)
            return;
        const std::string name = m_arguments.textOr("optim", trlOptimizers.front().name);
        const auto* known = std::ranges::find(trlOptimizers, name, &TrlOptimizer::name);
        if (known == trlOptimizers.end() && !isOn("use_peft"))
            refuseUnsimulated(m_arguments.at("optim"), "another optimizer");
        if (known == trlOptimizers.end())
            m_warnings.push_back(
                m_arguments.at("optim").note("is simulated as Adam, whose state is small for adapters"));
        const Optimizer optimizer = known != trlOptimizers.end() ? known->optimizer : Optimizer::Adam;
        // In mixed precision, PEFT and the sharding libraries widen what is trained; the Trainer itself does not.
        const bool isWide =
            loadedType() == "float32" || (mixes() && (isOn("use_peft") || m_config.strategy.zero != Zero::Off));
        m_config.optimizer = optimizer == Optimizer::Adam && !isWide ? Optimizer::AdamPureBf16 : optimizer;
        if (name == "adamw_torch")
            m_config.stack.fusedOptimizer = false;
    }

    JsonNode m_arguments;
    Warnings& m_warnings;
    RunConfig m_config;
};

} // namespace

RunConfig configOfTrainerJob(JobArguments arguments, const std::optional<JsonNode>& origin, Warnings& warnings)
{
    return arguments.read(
        [&](const JsonNode& values, Warnings& notes) {
            return TrainerReader(values, notes).read(origin, arguments.context());
        },
        warnings);
}

} // namespace shardscope
