#include "core/base/text.h"
#include "core/presets/presets.h"
#include "core/syntax/unsimulated.h"
#include "core/trainers/launch_origin.h"
#include "core/trainers/readers.h"
#include "core/trainers/trainer_info.h"
#include "core/trainers/trl/terms.h"

#include <shardscope/presets.h>

namespace shardscope {

namespace {

constexpr auto unsimulatedInTrl = std::to_array<Unsimulated>({
    {"config", "settings from a YAML file"},
    {"load_in_8bit", "LLM.int8"},
    {"use_dora", "DoRA"},
    {"lora_modules_to_save", "modules that are trained beside the adapters"},
    {"lora_target_parameters", "adapters on listed parameters"},
    {"parallelism_config", "tp or cp"},
    {"loss_type", "another loss", "nll chunked_nll dft"},
});

class TrlReader {
public:
    TrlReader(JsonNode flags, Warnings& warnings)
        : m_flags(std::move(flags)),
          m_warnings(warnings),
          m_config{m_flags.file(), Trainer::Trl,
                   stackPreset(m_flags.mentions("deepspeed") ? trlDeepSpeedStack : infoOf(Trainer::Trl).stackName)}
    {
    }

    RunConfig read(const std::optional<JsonNode>& origin) &&
    {
        refuseUnsimulated(m_flags, unsimulatedInTrl);
        if (origin)
            readOrigin(*origin, m_config, m_warnings);
        m_config.microBatch = m_flags.countOr("per_device_train_batch_size", 8, 1, maxGlobalBatch);
        m_config.microBatches = m_flags.countOr("gradient_accumulation_steps", 1, 1, maxGlobalBatch);
        m_config.sequence = m_flags.countOr("max_length", 1024, 1, maxSequenceLength);
        if (!isOn("packing"))
            m_warnings.push_back(
                m_flags.note("without packing, samples may be shorter than max_length, which is what is simulated"));
        m_config.tuning = adapters();
        readSharding();
        readNumbers();

        const bool usesLiger = isOn("use_liger_kernel");
        m_config.stack.fusedNorms = m_config.stack.fusedNorms || usesLiger;
        m_config.stack.fusedElementwise = m_config.stack.fusedElementwise || usesLiger;
        m_config.strategy.execution.loss =
            usesLiger || m_flags.textOr("loss_type", "chunked_nll") == "chunked_nll" ? Loss::Chunked : Loss::Plain;
        return std::move(m_config);
    }

private:
    bool isOn(std::string_view key) const { return m_flags.flagOr(key, false); }

    Tuning adapters() const
    {
        if (!isOn("use_peft"))
            return {};
        Tuning tuning{.loraRank = m_flags.countOr("lora_r", 16, 1, maxLoraRank),
                      .weightFormat = isOn("load_in_4bit") ? NumberFormat::Nf4 : NumberFormat::Auto};
        // PEFT's own choice for the usual decoders.
        const std::string modules = m_flags.textOr("lora_target_modules", "q_proj v_proj");
        for (const std::string_view module :
             modules == "all-linear" ? std::vector<std::string_view>() : wordsOf(modules)) {
            const std::optional<LoraTarget> target =
                module.ends_with("_proj") ? fromKey<LoraTarget>(module.substr(0, module.rfind('_'))) : std::nullopt;
            if (!target)
                refuseUnsimulated(m_flags.at("lora_target_modules"), fmt::format("an adapter on {}", module));
            tuning.loraTargets.insert(*target);
        }
        return tuning;
    }

    JsonNode inlineConfig(std::string_view key) const
    {
        const std::string text = m_flags.textOr(key, "{}");
        if (!text.starts_with('{'))
            m_flags.at(key).fail("the settings are in another file, which is not followed",
                                 "Put its JSON in place of its name, in a copy of the script");
        return JsonNode::parse(text, m_flags.file());
    }

    void readSharding()
    {
        Strategy& strategy = m_config.strategy;
        bool recomputes = m_flags.flagOr("gradient_checkpointing", true);
        if (m_flags.mentions("deepspeed")) {
            Warnings unreported;
            const RunConfig inner = readDeepSpeedConfig(inlineConfig("deepspeed"), unreported);
            strategy.zero = inner.strategy.zero;
            strategy.offload = inner.strategy.offload;
            strategy.optimizerOffloadShare = inner.strategy.optimizerOffloadShare;
        } else if (const std::string kind = lowercase(m_flags.textOr("fsdp", "false")); kind != "false") {
            // Older versions list the options in the flag itself.
            const JsonNode fsdp = inlineConfig("fsdp_config");
            const bool offloads = fsdp.flagOr("cpu_offload", contains(kind, "offload"));
            if (contains(kind, "hybrid") || contains(kind, "no_shard"))
                refuseUnsimulated(m_flags.at("fsdp"), "sharding over only some GPUs");
            strategy.zero = fsdp.flagOr("reshard_after_forward", !contains(kind, "shard_grad_op")) ? Zero::Weights
                                                                                                   : Zero::Gradients;
            strategy.offload = {.optimizer = offloads, .weights = offloads};
            recomputes = recomputes || fsdp.flagOr("activation_checkpointing", false);
        }
        strategy.recompute = recomputes ? Recompute::Full : Recompute::None;
        strategy.offload.activations = isOn("activation_offloading");
    }

    void readNumbers()
    {
        const std::string loaded = m_flags.textOr("dtype", "float32");
        const bool mixes = isOn("fp16") || m_flags.flagOr("bf16", true);
        m_config.precision = isOn("fp16") || (!mixes && loaded == "float16") ? Precision::Fp16
                             : mixes || loaded != "float32"                  ? Precision::Bf16
                                                                             : Precision::Fp32;
        const std::string name = m_flags.textOr("optim", trlOptimizers.front().name);
        const auto* known = std::ranges::find(trlOptimizers, name, &TrlOptimizer::name);
        if (known == trlOptimizers.end())
            refuseUnsimulated(m_flags.at("optim"), "another optimizer");
        // In mixed precision, PEFT and the sharding libraries widen what is trained; the Trainer itself does not.
        const bool isWide = loaded == "float32" || (mixes && (isOn("use_peft") || m_config.strategy.zero != Zero::Off));
        m_config.optimizer =
            known->optimizer == Optimizer::Adam && !isWide ? Optimizer::AdamPureBf16 : known->optimizer;
        if (name == "adamw_torch")
            m_config.stack.fusedOptimizer = false;
    }

    JsonNode m_flags;
    Warnings& m_warnings;
    RunConfig m_config;
};

} // namespace

bool isTrlScript(std::string_view text)
{
    return contains(text, "trl.scripts.sft") || contains(text, "trl/scripts/sft.py") || contains(text, "trl sft ");
}

RunConfig readTrlScript(std::string_view text, const std::string& file, Warnings& warnings)
{
    const ShellScript script(text, file);
    const std::optional<JsonNode> origin = originIn(text, file);
    const auto read = [&](std::span<const ScriptFlag> flags, Warnings& notes) {
        nlohmann::json values = nlohmann::json::object();
        for (const ScriptFlag& flag : flags) {
            const std::vector<std::string> words =
                filtered(flag.values, [](const std::string& word) { return word != "$@"; });
            values[flag.name] = words.empty() ? "true" : joined(words, " ");
        }
        RunConfig config = TrlReader(JsonNode::of(std::move(values), file), notes).read(origin);
        config.gpus = script.gpus(flags);
        return config;
    };
    return configOfScript(script, read, warnings);
}

} // namespace shardscope
