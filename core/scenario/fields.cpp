#include "core/scenario/fields.h"

namespace shardscope {
namespace {

constexpr Presence required = Presence::Required;

CountField count(int& value, int minimum, int maximum)
{
    return {&value, minimum, maximum};
}

RealField gibibytes(double& bytes, double minimum)
{
    return {&bytes, minimum, 1e15, {"GiB", bytesPerGiB}};
}

RealField bandwidth(double& bytesPerS)
{
    return {&bytesPerS, 1e6, 1e15, {"GB/s", 1e9}};
}

RealField computeRate(double& flopsPerS, double minimum = 1e9)
{
    return {&flopsPerS, minimum, 1e19, {"TFLOP/s", 1e12}};
}

RealField latency(double& seconds)
{
    return {&seconds, 0, 1, {"µs", 1e-6}};
}

RealField measuredTime(double& seconds)
{
    return {&seconds, 0, maxProfileSeconds, {"ms", 1e-3}};
}

RealField share(double& fraction)
{
    return {&fraction, 0.01, 1, {"%", 0.01}};
}

RealField loss(double& fraction)
{
    return {&fraction, 0, 0.9, {"%", 0.01}};
}

template <class Enum>
ChoiceField choice(Enum& value)
{
    return {enumNames<Enum>, [&value] { return static_cast<std::size_t>(value); },
            [&value](std::size_t index) { value = static_cast<Enum>(index); }};
}

Fields identity(std::string& name, std::string& source, Fields others)
{
    others.insert(others.begin(), {{"name", "Name", "What it is called in the window and in figures.", &name, required},
                                   {"source", "Source", "Where the figures come from.", &source}});
    return others;
}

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

const Field& fieldNamed(const Fields& fields, std::string_view key)
{
    return fields.at(std::ranges::find(fields, key, &Field::key) - fields.begin());
}

Fields fieldsOf(Model& model)
{
    return identity(model.name, model.source,
                    {
                        {"hidden", "Hidden size", "The width of the activations between layers.",
                         count(model.hidden, 1, maxHidden), required},
                        {"vocabulary", "Vocabulary", "Rows of the embedding and of the head.",
                         count(model.vocabulary, 0, maxVocabulary)},
                        {"max_sequence", "Longest sequence", "The most tokens a sample was designed to have.",
                         count(model.maxSequence, 1, maxSequenceLength)},
                        {"norm", "Norm", "LayerNorm has a bias; RMSNorm has none.", choice(model.norm)},
                        {"dropout", "Dropout", "Dropout masks are stored for the backward pass.", &model.dropout},
                    });
}

Fields fieldsOf(LayerGroup& group)
{
    return {{"repeat", "Layers", "How many times these blocks repeat.", count(group.repeat, 1, maxLayers), required}};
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
        {"synthetic", "Synthetic", "The figures were computed, not measured.", &cell.synthetic},
    };
}

Fields fieldsOf(Cluster& cluster)
{
    return identity(cluster.name, cluster.source, {});
}

Fields fieldsOf(NodeGroup& group)
{
    return {
        {"devices", "GPUs", "GPUs in all. The last node may be part-filled.", count(group.devices, 1, maxDevices),
         required},
        {"devices_per_node", "GPUs per node", "GPUs that share the fast link.", count(group.devicesPerNode, 1, 1024),
         required},
        {"host_memory_bytes", "Host memory", "Of a node. What its GPUs offload must fit in it; 0 sets no limit.",
         gibibytes(group.hostMemoryBytes, 0)},
        {"host_memory_bytes_per_s", "Host memory bandwidth",
         "Each GPU's share. It sets the pace of an offloaded optimizer.", bandwidth(group.hostMemoryBytesPerS)},
    };
}

Fields fieldsOf(Device& device)
{
    return identity(
        device.name, device.source,
        {
            {"memory_bytes", "Memory", "The capacity of one GPU.", gibibytes(device.memoryBytes, bytesPerMiB),
             required},
            {"memory_bytes_per_s", "Memory bandwidth", "The peak rate of the GPU's own memory.",
             bandwidth(device.memoryBytesPerS), required},
            {"fp32_flops_per_s", "fp32 rate", "The peak dense matrix rate in fp32, or in TF32 where the GPU has it.",
             computeRate(device.fp32FlopsPerS), required},
            {"fp16_flops_per_s", "16-bit rate", "The peak dense matrix rate in fp16 and bf16.",
             computeRate(device.fp16FlopsPerS), required},
            {"fp8_flops_per_s", "fp8 rate", "The peak dense matrix rate in fp8; 0 if the GPU has none.",
             computeRate(device.fp8FlopsPerS, 0)},
            {"supports_bf16", "Supports bf16", "Without it, bf16 is priced as fp16.", &device.supportsBf16},
            {"multiprocessors", "Multiprocessors",
             "How many matrix tiles run at once; small products cannot fill them.",
             count(device.multiprocessors, 1, 100'000)},
            {"sustained_clock", "Sustained clock",
             "The share of a short benchmark's arithmetic rate that the power limit allows through a run.",
             share(device.sustainedClock)},
            {"matmul_efficiency", "GEMM efficiency", "The share of the peak rate that the best shape reaches.",
             share(device.matmulEfficiency)},
            {"fp8_efficiency", "fp8 efficiency", "The same for fp8.", share(device.fp8Efficiency)},
            {"tile_overhead_depth", "Tile overhead",
             "Loading and storing a tile of a product costs this many steps of its inner loop.",
             RealField{&device.tileOverheadDepth, 0, 1e4, {}}},
            {"last_wave_loss", "Last wave",
             "The share of a wave of tiles that a kernel loses, on average, to its part-filled last one.",
             RealField{&device.lastWaveLoss, 0, 2, {"%", 0.01}}},
            {"attention_efficiency", "Attention efficiency",
             "The share of the peak rate that attention tuned for this GPU reaches on long sequences.",
             share(device.attentionEfficiency)},
            {"portable_attention_efficiency", "Portable attention",
             "The same for FlashAttention-2, which does not use what is new since the A100.",
             share(device.portableAttentionEfficiency)},
            {"attention_overhead_keys", "Attention overhead",
             "Starting a block of queries costs as much as this many more keys.",
             RealField{&device.attentionOverheadKeys, 0, 1e4, {}}},
            {"memory_efficiency", "Memory efficiency", "The share of the memory bandwidth that kernels reach.",
             share(device.memoryEfficiency)},
            {"kernel_launch_s", "Kernel launch", "The fixed cost of every kernel.",
             latency(device.kernelLaunchSeconds)},
            {"overlap_slowdown", "Overlap slowdown",
             "The share of its speed that a kernel loses while a collective runs beside it.",
             loss(device.overlapSlowdown)},
            {"speed_spread", "Speed spread",
             "The standard deviation of speed between GPUs. A step waits for the slowest.", loss(device.speedSpread)},
        });
}

Fields fieldsOf(Link& link)
{
    return {
        {"bytes_per_s", "Bandwidth", "For each GPU, in one direction. 400 Gb/s is 50 GB/s.", bandwidth(link.bytesPerS),
         required},
        {"efficiency", "Efficiency", "The share of the bandwidth that large messages reach.", share(link.efficiency)},
        {"start_s", "Start-up", "The fixed cost of a collective or a send.", latency(link.startSeconds)},
        {"hop_s", "Hop latency", "The cost of each step round a ring.", latency(link.hopSeconds)},
        {"ramp", "Ramp", "How slowly mid-sized messages approach the full rate; 0 for at once.",
         RealField{&link.ramp, 0, 10, {}}},
        {"switch_reduction_gain", "In-switch gain",
         "How much faster an all-reduce of more than 4 GPUs is when the switch does the sums.",
         RealField{&link.switchReductionGain, 1, 2, {"×", 1}}},
        {"point_to_point", "Point to point", "There is no switch: each peer gets an equal part of the bandwidth.",
         &link.pointToPoint},
    };
}

Fields fieldsOf(Strategy& strategy)
{
    return {
        {"dp", "dp", "Data parallelism: copies of the model, each on its share of the batch.",
         count(strategy.dp, 1, maxDevices)},
        {"tp", "tp", "Tensor parallelism: every matrix is split over this many GPUs.",
         count(strategy.tp, 1, maxDevices)},
        {"pp", "pp", "Pipeline parallelism: the layers are cut into this many stages.",
         count(strategy.pp, 1, maxDevices)},
        {"cp", "cp", "Context parallelism: every sequence is split over this many GPUs.",
         count(strategy.cp, 1, maxDevices)},
        {"ep", "ep", "Expert parallelism: the experts are spread over this many of a stage's GPUs.",
         count(strategy.ep, 1, maxExperts)},
        {"micro_batch", "Micro-batch", "Samples that go through the model together.",
         count(strategy.microBatch, 1, maxGlobalBatch)},
        {"sequence_parallel", "Seq. parallel",
         "Sequence parallelism: norms and residuals, and what they store, are split over the tp GPUs too.",
         &strategy.sequenceParallel},
        {"cp_method", "cp method",
         "Keys and values go round a ring beside the attention, or an all-to-all trades tokens for heads.",
         choice(strategy.contextMethod)},
        {"expert_split", "Experts",
         "Whether tp also cuts each expert. Automatic cuts wide ones, if there are GPUs enough.",
         choice(strategy.expertSplit)},
        {"expert_imbalance", "Imbalance", "The tokens that the busiest GPU's experts get, over the mean.",
         RealField{&strategy.expertImbalance, 1, 64, {"×", 1}}},
        {"schedule", "Schedule",
         "The order of passes on each stage. Later ones in the list trade memory or traffic for a smaller bubble.",
         choice(strategy.schedule)},
        {"chunks", "Chunks", "How many separate pieces of the model each stage has in the interleaved schedule.",
         count(strategy.chunks, 1, maxLayers)},
        {"balance_stages", "Balance",
         "Split the layers by their time, counting the embedding and the head, in place of evenly.",
         &strategy.balanceStages},
        {"zero", "ZeRO", "What the data-parallel copies share out between them in place of each holding it all.",
         choice(strategy.zero)},
        {"shard_group", "Shard group",
         "Hybrid sharding: ZeRO shards within groups of this many copies, and the groups replicate.",
         CountField{&strategy.shardGroup, 0, maxDevices, "All"}},
        {"recompute", "Recompute",
         "Redo part or all of each layer in the backward pass in place of storing its activations.",
         choice(strategy.recompute)},
        {"recompute_layers", "How many", "Recompute in full only this many layers of each stage, or of each chunk.",
         CountField{&strategy.recomputeLayers, 0, maxLayers, "No limit"}},
        {"quantize_activations", "Quantize bits", "Store activations for the backward pass at this many bits.",
         CountField{&strategy.activationBits, 0, 16, "Off"}},
        {"offload_activations", "Activations", "Keep stored activations in the host's memory.",
         &strategy.offload.activations},
        {"offload_optimizer", "Optimizer", "Keep the optimizer's state in the host's memory, and update it there.",
         &strategy.offload.optimizer},
        {"offload_weights", "Weights", "Keep the weights in the host's memory, and fetch each layer's when it is due.",
         &strategy.offload.weights},
    };
}

Fields fieldsOf(Workload& workload)
{
    return {
        {"global_batch", "Global batch", "Samples in one optimizer step, over all GPUs.",
         count(workload.globalBatch, 1, maxGlobalBatch), required},
        {"sequence", "Sequence", "Tokens in a sample.", count(workload.sequence, 1, maxSequenceLength), required},
        {"precision", "Precision",
         "The number format of weights and activations. fp8 is for the layers' matrix products.",
         choice(workload.precision)},
        {"optimizer", "Optimizer", "Adam keeps two moments for each parameter; SGD keeps none.",
         choice(workload.optimizer)},
    };
}

Fields fieldsOf(Stack& stack)
{
    return identity(
        stack.name, stack.source,
        {
            {"frameworks", "Frameworks",
             "The names in a table of runs that select this preset, with commas between. A final * stands for any "
             "ending.",
             &stack.frameworks},
            {"flash_attention", "Flash attention", "Attention is one kernel and never stores its score matrix.",
             &stack.flashAttention},
            {"attention_kernel", "Attention kernel",
             "cuDNN and FlashAttention-3 are tuned for the GPU; the older kernels reach less of its rate.",
             choice(stack.attentionKernel)},
            {"fused_norms", "Fused norms", "A norm is one kernel, and stores no fp32 copy of its input.",
             &stack.fusedNorms},
            {"fused_elementwise", "Fused element-wise kernels",
             "Rotary positions, gated activations and dropout with its residual are one kernel each.",
             &stack.fusedElementwise},
            {"fused_loss", "Fused loss",
             "Cross-entropy works on the logits as they are, without passes over an fp32 copy.", &stack.fusedLoss},
            {"fused_accumulation", "Fused gradient accumulation",
             "The product that makes a weight gradient also adds it to the sum.", &stack.fusedAccumulation},
            {"selective_recomputes_elementwise", "Selective recompute includes norms",
             "Selective recompute redoes norms and activation functions as well as attention.",
             &stack.selectiveRecomputesElementwise},
            {"selective_recomputes_products", "Selective recompute of products",
             "It redoes half of every matrix product in place of attention, like PyTorch's policy of every second one.",
             &stack.selectiveRecomputesProducts},
            {"vocabulary_multiple", "Vocabulary padding",
             "Each GPU's part of the vocabulary is padded to a multiple of this.",
             count(stack.vocabularyMultiple, 1, 4096)},
            {"host_s_per_kernel", "Host time per kernel",
             "What the framework takes to issue one. A layer of shorter kernels waits for the host.",
             latency(stack.hostSecondsPerKernel)},
            {"host_s_per_expert", "Host time per expert", "To issue one expert's part of a grouped product.",
             latency(stack.hostSecondsPerExpert)},
            {"host_s_per_pass", "Host time per pipeline pass",
             "The GPU idles this long before each pass of a pipeline.", latency(stack.hostSecondsPerPass)},
            {"host_s_per_step", "Host time per step",
             "The GPU idles this long in each step, for data, checks and logging.", latency(stack.hostSecondsPerStep)},
            {"overlap_gradient_reduction", "Overlap gradient reduction",
             "Buckets are reduced while the backward pass goes on.", &stack.overlapGradientReduction},
            {"overlap_weight_gather", "Overlap weight gathering",
             "Under ZeRO 1 and 2, updated weights are gathered beside the next step's first forward pass.",
             &stack.overlapWeightGather},
            {"overlap_tensor_backward", "Overlap tp in the backward pass",
             "The sum of an input gradient runs beside the weight-gradient product.", &stack.overlapTensorBackward},
            {"pipeline_tensor_traffic", "Overlap tp piece by piece",
             "With sequence parallelism, gathers and scatters run in pieces beside their own product.",
             &stack.pipelineTensorTraffic},
            {"overlap_sends", "Overlap pipeline sends",
             "A stage starts its next pass while its last output is still being sent.", &stack.overlapSends},
            {"scatter_sends", "Scatter pipeline sends",
             "Each tp GPU sends only its part, and the next stage gathers the parts.", &stack.scatterSends},
            {"pipeline_keeps_weights", "Pipelines keep whole weights",
             "In a pipeline, ZeRO 2 and 3 gather and reduce once a step, as ZeRO 1 does.", &stack.pipelineKeepsWeights},
            {"gradient_bucket_bytes", "Gradient bucket",
             "Finished layers are reduced together once their gradients reach this size. Traffic that overlaps nothing "
             "is cut to it.",
             RealField{&stack.gradientBucketBytes, 0, 1e12, {"MiB", bytesPerMiB}}},
            {"prefetch_layers", "Prefetch", "How many layers ahead sharded or offloaded weights are fetched.",
             count(stack.prefetchLayers, 0, 64)},
            {"fp32_gradients", "fp32 gradients", "Gradients are kept and reduced in fp32.", &stack.fp32Gradients},
            {"optimizer_copies_gradients", "Optimizer copies gradients",
             "The optimizer keeps its own fp32 copy of 16-bit gradients.", &stack.optimizerCopiesGradients},
            {"casts_on_gather", "Cast weights when gathering",
             "Under ZeRO 3 only the fp32 weights are kept, as in FSDP.", &stack.castsOnGather},
            {"keeps_gathered_inputs", "Keep gathered inputs",
             "With sequence parallelism, a product stores its whole input in place of gathering it again.",
             &stack.keepsGatheredInputs},
            {"gathers_logits", "Gather logits", "Every tp GPU computes the loss over the whole vocabulary.",
             &stack.gathersLogits},
            {"logit_copies", "Logit copies", "How many fp32 copies of the logits an unfused loss holds at once.",
             RealField{&stack.logitCopies, 1, 8, {}}},
            {"reserve_bytes", "Reserved memory", "Memory taken by the driver and the libraries' workspaces.",
             gibibytes(stack.reserveBytes, 0)},
            {"group_buffer_bytes", "Buffers per group",
             "What the communication library takes for each kind of parallelism in use.",
             gibibytes(stack.groupBufferBytes, 0)},
            {"allocator_overhead", "Allocator overhead",
             "Memory lost to fragmentation, as a share of the tensors that come and go.",
             loss(stack.allocatorOverhead)},
            {"balances_stages", "Always balance stages",
             "Unless the strategy says otherwise, each stage is filled in turn to its share of the time.",
             &stack.balancesStages},
            {"copies_kv_heads", "Copy key-value heads", "tp may exceed the key-value heads, which are then copied.",
             &stack.copiesKvHeads},
            {"needs_whole_rounds", "Whole interleaved rounds", "Interleaving needs a multiple of pp micro-batches.",
             &stack.needsWholeRounds},
            {"uneven_shards", "Uneven shards",
             "A degree need not divide what it splits; the GPU with most sets the pace.", &stack.unevenShards},
        });
}

} // namespace shardscope
