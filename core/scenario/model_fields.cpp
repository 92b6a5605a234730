#include "core/scenario/field_kinds.h"

namespace shardscope {

using namespace field_kinds;

Fields fieldsOf(Model& model)
{
    return identity(
        model.name, model.source,
        {
            {"hidden", "Hidden size", "The width of the activations between layers.", count(model.hidden, 1, maxHidden),
             required},
            {"vocabulary", "Vocabulary", "Rows of the embedding and of the head.",
             count(model.vocabulary, 0, maxVocabulary)},
            {"max_sequence", "Longest sequence", "The most tokens a sample was designed to have.",
             count(model.maxSequence, 1, maxSequenceLength)},
            {"sequence", "Usual sequence", "The length to start from when the model is opened.",
             count(model.sequence, 0, maxSequenceLength, "Not stated")},
            {"norm", "Norm", "LayerNorm has a bias; RMSNorm has none.", choice(model.norm)},
            {"dropout", "Dropout", "Dropout masks are stored for the backward pass.", &model.dropout},
            {"value_bytes", "Bytes of a weight", "8, 4, 2 or 1. It chooses the precision when the model is opened.",
             count(model.valueBytes, 0, 8, "Not stated")},
            {"embedding_value_bytes", "Bytes of an embedding value",
             "Tables are often narrower than the other weights.",
             count(model.embeddingValueBytes, 0, 8, "As the precision")},
            {"cache_format", "Cache's format", "Of the keys and values, where a checkpoint states one.",
             choice(model.cacheFormat)},
        });
}

Fields fieldsOf(Numerics& numerics)
{
    const auto upTo = [](double& value, double maximum) { return real(value, 0, maximum); };
    return {
        {"norm_epsilon", "Norm epsilon", "Added to the variance in each norm.", upTo(numerics.normEpsilon, 1)},
        {"activation", "Activation", "Of the MLP, or of its gate.", choice(numerics.activation)},
        {"activation_limit", "Activation's limit", "A gated MLP clamps its two branches to this; 0 for no limit.",
         upTo(numerics.activationLimit, 1e9)},
        {"linear_offset", "Linear offset", "It is added to the branch that is not the gate.",
         upTo(numerics.linearOffset, 1e9)},
        {"unusual", "Unusual", "What else it computes that a plain decoder does not, in words.", &numerics.unusual},
        {"rope_base", "Rotary base", "Also called theta.", upTo(numerics.ropeBase, 1e15)},
        {"rope_share", "Rotary share", "The part of a head that is rotated.", upTo(numerics.ropeShare, 1)},
        {"rope_scaling", "Rotary scaling", "How positions are stretched to a longer sequence.",
         choice(numerics.ropeScaling)},
        {"rope_factor", "Scaling factor", "How far they are stretched.", upTo(numerics.ropeFactor, 1e9)},
        {"rope_original_sequence", "Original sequence", "The length that they are stretched from.",
         count(numerics.ropeOriginalSequence, 0, maxSequenceLength)},
        {"yarn_beta_fast", "YaRN's fast bound", "Faster rotations are left alone.", upTo(numerics.yarnBetaFast, 1e9)},
        {"yarn_beta_slow", "YaRN's slow bound", "Slower rotations are stretched in full.",
         upTo(numerics.yarnBetaSlow, 1e9)},
        {"yarn_mscale", "YaRN's mscale", "It scales the rotated part of queries and keys.",
         upTo(numerics.yarnMscale, 1e9)},
        {"yarn_mscale_all_dim", "YaRN's mscale of all dimensions", "It scales the attention scores.",
         upTo(numerics.yarnMscaleAllDim, 1e9)},
        {"yarn_truncates", "YaRN truncates", "The range between the bounds is rounded to whole dimensions.",
         &numerics.yarnTruncates},
        {"router_score", "Router's function", "It turns logits into scores.", choice(numerics.routerScore)},
        {"router_normalizes", "Router normalises", "The scores of a token's experts add up to 1.",
         &numerics.routerNormalizes},
        {"router_groups", "Router's groups", "The experts are chosen from so many groups.",
         count(numerics.routerGroups, 1, maxExperts)},
        {"router_top_groups", "Groups per token", "How many of the groups a token may go to.",
         count(numerics.routerTopGroups, 1, maxExperts)},
        {"router_scale", "Router's scale", "It multiplies the scores.", upTo(numerics.routerScale, 1e9)},
        {"router_bias", "Router's bias", "A bias for each expert evens out the load.", &numerics.routerBias},
        {"aux_loss", "Balancing loss", "The weight of the loss that evens out the load.", upTo(numerics.auxLoss, 1e9)},
        {"aux_loss_per_sequence", "Balancing by sequence", "That loss is taken over each sequence, not the batch.",
         &numerics.auxLossPerSequence},
    };
}

Fields fieldsOf(LayerGroup& group)
{
    return {{"repeat", "Layers", "How many times these blocks repeat.", count(group.repeat, 1, maxLayers), required},
            {"joins_tables", "Joins the tables",
             "The first of these layers takes the pooled embeddings. Those before it run beside their exchange.",
             &group.joinsTables}};
}

Fields fieldsOf(Block& block)
{
    return std::visit([](auto& alternative) { return alternative.fields(); }, block);
}

Fields fieldsOf(ProfileCell& cell)
{
    return {
        {"device", "Device", "The kind of GPU that was measured.", &cell.device, required},
        {"tp", "tp", "The tensor-parallel degree that was measured.", count(cell.tp, 1, maxDevices), required},
        {"batch", "Micro-batch", "The micro-batch size that was measured.", count(cell.batch, 1, maxGlobalBatch),
         required},
        {"gap_s", "Gap", "Time in a micro-batch that belongs to no layer.", measuredTime(cell.gapSeconds)},
        {"data_loading_s", "Data loading", "Time to load a micro-batch.", measuredTime(cell.dataLoadingSeconds)},
        {"optimizer_s", "Optimizer", "Time to update the whole model.", measuredTime(cell.optimizerSeconds)},
        {"layernorm_sum_s", "Norms' sum", "Time to sum the norms' gradients.", measuredTime(cell.layerNormSumSeconds)},
        {"embedding_sum_s", "Embedding's sum", "Time to sum the embedding's gradients.",
         measuredTime(cell.embeddingSumSeconds)},
        {"synthetic", "Synthetic", "The figures were computed, not measured.", &cell.synthetic},
    };
}

} // namespace shardscope
