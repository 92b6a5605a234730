#include "core/scenario/field_kinds.h"

namespace shardscope {

using namespace field_kinds;

namespace {

Fields blockFields(Embedding& embedding)
{
    return {
        {"learned_positions", "Learned positions", "Rows of the position table; 0 for rotary positions.",
         count(embedding.learnedPositions, 0, maxSequenceLength)},
        {"token_types", "Token types", "Rows of the segment table, as in BERT.",
         count(embedding.tokenTypes, 0, maxVocabulary)},
        {"norm", "Norm", "A norm follows the lookup.", &embedding.norm},
    };
}

Fields blockFields(PatchEmbedding& patches)
{
    return {
        {"patch_values", "Values in a patch", "Pixels times channels.", count(patches.patchValues, 1, maxInner),
         required},
        {"positions", "Positions", "The patches of an image, and one for the class token.",
         count(patches.positions, 1, maxSequenceLength), required},
    };
}

Fields blockFields(EmbeddingTables& tables)
{
    return {
        {"tables", "Tables", "One for each sparse feature.", count(tables.tables, 1, maxTables), required},
        {"rows", "Rows", "Of one table, on average.", count(tables.rows, 1, maxTableRows), required},
        {"width", "Width", "The values in a row.", count(tables.width, 1, maxTableWidth), required},
        {"pooling", "Pooling", "The rows that a sample reads from each table and sums.",
         count(tables.pooling, 1, maxPooling), required},
    };
}

Fields blockFields(Dense& dense)
{
    return {
        {"inputs", "Inputs", "The width that goes in.", CountField{&dense.inputs, 0, maxHidden, "Hidden size"}},
        {"outputs", "Outputs", "The width that comes out.", CountField{&dense.outputs, 0, maxHidden, "As the inputs"}},
        {"per_sample", "Per sample", "It works on one vector for each sample, not on every token.", &dense.perSample},
        {"experts", "Experts", "Matrices for a router to choose from; 1 for a plain layer.",
         count(dense.experts, 1, maxExperts)},
        {"per_token", "Experts per token", "How many the router sends each vector to.",
         count(dense.perToken, 1, maxExperts)},
    };
}

Field normCount(int& norms)
{
    return {"norms", "Norms", "1 as a rule; 2 with one after the block as well; 0 if it shares another block's.",
            count(norms, 0, 2)};
}

Fields blockFields(LatentAttention& attention)
{
    return {
        {"heads", "Heads", "tp must divide them.", count(attention.heads, 1, maxHeads), required},
        {"query_rank", "Query latent", "The width that queries are expanded from; 0 to project them directly.",
         count(attention.queryRank, 0, maxHidden)},
        {"kv_rank", "Key-value latent", "The width that keys and values are expanded from.",
         count(attention.keyValueRank, 1, maxHidden), required},
        {"key_size", "Key size", "The width of one head's key, without its rotary part.",
         count(attention.keySize, 1, maxHeadSize), required},
        {"rotary_size", "Rotary size", "The part of a key that carries the position.",
         count(attention.rotarySize, 0, maxHeadSize)},
        {"value_size", "Value size", "The width of one head's value.", count(attention.valueSize, 1, maxHeadSize),
         required},
        {"bias", "Bias", "The projections to the latents and the output projection have a bias.", &attention.bias},
    };
}

Fields blockFields(Experts& experts)
{
    return {
        {"count", "Experts", "ep must divide them.", count(experts.count, 1, maxExperts), required},
        {"per_token", "Experts per token", "How many the router sends each token to.",
         count(experts.perToken, 1, maxExperts), required},
        {"inner", "Expert width", "The width between one expert's matrices.", count(experts.inner, 1, maxExpertInner),
         required},
        {"shared_inner", "Shared width", "The width of the shared experts together; 0 for none.",
         count(experts.sharedInner, 0, maxInner)},
        {"gated", "Gated", "Three matrices, as in SwiGLU, in place of two.", &experts.gated},
    };
}

Fields blockFields(Classifier& classifier)
{
    return {
        {"classes", "Classes", "Outputs for each sample.", count(classifier.classes, 0, maxVocabulary), required},
        {"norm", "Norm", "A final norm comes first.", &classifier.norm},
        {"pooler", "Pooler", "A square matrix comes before the classes.", &classifier.pooler},
    };
}

Fields blockFields(Attention& attention)
{
    return {
        {"heads", "Heads", "Query heads. tp must divide them.", count(attention.heads, 1, maxHeads), required},
        {"kv_heads", "Key-value heads", "Fewer than the query heads in grouped-query attention.",
         count(attention.kvHeads, 1, maxHeads), required},
        {"head_size", "Head size", "The width of one head.", count(attention.headSize, 1, maxHeadSize), required},
        {"sliding_window", "Sliding window", "How many earlier tokens each token sees; 0 for all.",
         count(attention.slidingWindow, 0, maxSequenceLength)},
        {"qkv_bias", "QKV bias", "The query, key and value projections have a bias.", &attention.qkvBias},
        {"output_bias", "Output bias", "The output projection has a bias.", &attention.outputBias},
        {"rotary", "Rotary positions", "Queries and keys are rotated by their position.", &attention.rotary},
        {"causal", "Causal", "A token sees only those before it.", &attention.causal},
        {"qk_norm", "Query and key norms", "Each head's queries and keys are normalised.", &attention.queryKeyNorm},
        normCount(attention.norms),
    };
}

Fields blockFields(FeedForward& mlp)
{
    return {
        {"inner", "Inner width", "The width between the MLP's matrices.", count(mlp.inner, 1, maxInner), required},
        {"gated", "Gated", "Three matrices, as in SwiGLU, in place of two.", &mlp.gated},
        {"bias", "Bias", "The matrices have biases.", &mlp.bias},
        normCount(mlp.norms),
    };
}

Fields blockFields(Head& head)
{
    return {{"tied", "Tied to the embedding", "The head uses the embedding's matrix.", &head.tied},
            {"transform", "Transform", "As in BERT: a square matrix before the norm, and a bias on the logits.",
             &head.transform}};
}

Fields blockFields(Profiled& layer)
{
    return {
        {"row", "Row", "The layer's place in the profile lists, from 0.", count(layer.row, 0, maxLayers), required},
        {"role", "Role", "What kind of layer was measured.", choice(layer.role)},
        {"active_share", "Active share", "Of the parameters, those that a token goes through.",
         RealField{&layer.activeShare, 0, 1, {"%", 0.01}}},
        {"parameter_bytes", "Weights", "The size of the layer's weights before tensor parallelism.",
         RealField{&layer.parameterBytes, 0, maxLayerBytes, {"MiB", bytesPerMiB}}, required},
    };
}

template <class Plain>
    requires std::is_empty_v<Plain>
Fields blockFields(Plain&)
{
    return {};
}

} // namespace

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
             CountField{&model.sequence, 0, maxSequenceLength, "Not stated"}},
            {"norm", "Norm", "LayerNorm has a bias; RMSNorm has none.", choice(model.norm)},
            {"dropout", "Dropout", "Dropout masks are stored for the backward pass.", &model.dropout},
            {"value_bytes", "Bytes of a weight", "8, 4, 2 or 1. It chooses the precision when the model is opened.",
             CountField{&model.valueBytes, 0, 8, "Not stated"}},
            {"embedding_value_bytes", "Bytes of an embedding value",
             "Tables are often narrower than the other weights.",
             CountField{&model.embeddingValueBytes, 0, 8, "As the precision"}},
        });
}

Fields fieldsOf(Numerics& numerics)
{
    const auto upTo = [](double& value, double maximum) { return RealField{&value, 0, maximum, {}}; };
    return {
        {"norm_epsilon", "Norm epsilon", "Added to the variance in each norm.", upTo(numerics.normEpsilon, 1)},
        {"activation", "Activation", "Of the MLP, or of its gate.", choice(numerics.activation)},
        {"parallel_residual", "Parallel residual", "Attention and the MLP read the same input.",
         &numerics.parallelResidual},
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
    return std::visit([](auto& alternative) { return blockFields(alternative); }, block);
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
