#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/search/prune/lower_bounds.h"
#include "core/settings/settings.h"

namespace shardscope {

bool boundsHoldFor(const Scenario& scenario)
{
    static const std::vector<const Setting*> unbounded = settingsWith(Use::Unbounded);
    return scenario.workload.mode != Mode::Inference && !hasTables(scenario.model) &&
           unvettedSettingsIn(scenario).empty() && std::ranges::none_of(unbounded, [&](const Setting* setting) {
               return setting->valueIn(scenario) != setting->defaultValue();
           });
}

bool boundsHoldFor(Stack stack)
{
    static const std::vector<std::string_view> known = wordsOf(
        "flat_rates products_only flash_attention attention_kernel fused_norms fused_elementwise fused_loss "
        "fused_accumulation selective_recomputes_elementwise selective_recomputes_products vocabulary_multiple "
        "host_s_per_kernel host_s_per_expert host_s_per_pass host_s_per_step replays_decoding "
        "overlap_gradient_reduction overlap_zero3_reduction overlap_weight_gather overlap_tensor_backward "
        "pipeline_tensor_traffic overlap_sends overlap_interleaved_sends scatter_sends pipeline_keeps_weights "
        "gradient_bucket_bytes prefetch_layers one_queue barrier_between_passes master_weights fp32_gradients "
        "optimizer_copies_gradients casts_on_gather keeps_gathered_inputs gathers_logits logit_copies reserve_bytes "
        "group_buffer_bytes allocator_overhead balances_stages copies_kv_heads needs_whole_rounds uneven_shards "
        "fractional_shards loss_chunks fused_routing fused_optimizer tf32 dequantize_bytes syncs_every_micro_batch "
        "has_deepep pipeline_shards_optimizer frees_gradients offloads_gradients keeps_elementwise_outputs "
        "casts_activation_input fused_logit_copies working_copies host_s_per_routing holds_frozen_inputs "
        "fsdp_copy_bytes amax_bytes");
    Stack usual;
    return std::ranges::equal(fieldsOf(stack), fieldsOf(usual), [](const Field& field, const Field& plain) {
        return field.binding.text != nullptr || hasItem(known, field.key) || field.binding.get() == plain.binding.get();
    });
}

bool pricesScale(const Scenario& scenario)
{
    // Flat rates have no launch time to outweigh the rounding of a tiny operation.
    return scenario.model.profiles.empty() && !scenario.stack.flatRates;
}

} // namespace shardscope
