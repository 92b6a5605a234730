#include "core/scenario/field_kinds.h"
#include "core/scenario/strategy.h"

#include <algorithm>
#include <iterator>

namespace shardscope {
namespace {

using namespace field_kinds;

Fields namingFields(Stack& stack)
{
    return identity(
        stack.name, stack.source,
        {
            {"frameworks", "Frameworks",
             "The names in a table of runs that select this preset, with commas between. A final * stands for any "
             "ending.",
             &stack.frameworks},
        });
}

Fields pricingFields(Stack& stack)
{
    return {
        {"flat_rates", "Flat rates",
         "Price as MAD-Max does: one rate for every GEMM and for each link, with no latency.", &stack.flatRates},
        {"products_only", "GEMMs and lookups only",
         "Leave out attention scores, element-wise kernels, routers, the head, resharding and the optimizer. Their "
         "memory still counts.",
         &stack.gemmsOnly},
        {"coarse_lookups", "Coarse embedding traffic",
         "Size an embedding's traffic from the bytes that it looks up, as MAD-Max does, not from the vectors that "
         "it sends.",
         &stack.coarseLookups},
    };
}

Fields kernelFields(Stack& stack)
{
    return {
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
        {"fused_loss", "Fused loss", "Cross-entropy works on the logits as they are, without passes over an fp32 copy.",
         &stack.fusedLoss},
        {"loss_chunks", "Loss chunks",
         "The head and the loss run, forward and backward, on so many parts of the tokens in turn.",
         count(stack.lossChunks, 1, 1024)},
        {"fused_routing", "Fused routing",
         "Routing and sorting are one kernel each, and the experts' weights are applied in their activation, so no "
         "sorted copy is stored.",
         &stack.fusedRouting},
        {"fused_optimizer", "Fused optimizer",
         "The update is one kernel. Otherwise it makes several passes, and needs room for one more moment.",
         &stack.fusedOptimizer},
        {"tf32", "TF32", "fp32 GEMMs run in TF32 where the GPU has it.", &stack.tf32},
        {"dequantize_bytes", "Dequantizing",
         "The memory traffic to widen one quantized weight before a GEMM; 0 if the GEMM does it in passing.",
         real(stack.dequantizeBytes, 0, 100, {"bytes", 1})},
        {"amax_bytes", "Finding the scale",
         "Read and written for each value that is cast to fp8 or fp4, where a kernel of its own first finds the "
         "largest. 0 where the last step's scale serves.",
         real(stack.amaxBytes, 0, 100, {"bytes", 1})},
        {"fused_accumulation", "Fused gradient accumulation",
         "The GEMM that makes a weight gradient also adds it to the sum.", &stack.fusedAccumulation},
        {"selective_recomputes_elementwise", "Selective recompute includes norms",
         "Selective recompute redoes norms and activation functions as well as attention.",
         &stack.selectiveRecomputesElementwise},
        {"selective_recomputes_products", "Selective recompute of GEMMs",
         "It redoes half of every GEMM in place of attention, like PyTorch's policy of every second one.",
         &stack.selectiveRecomputesGemms},
        {"vocabulary_multiple", "Vocabulary padding",
         "Each GPU's part of the vocabulary is padded to a multiple of this.",
         count(stack.vocabularyMultiple, 1, 4096)},
    };
}

Fields hostFields(Stack& stack)
{
    return {
        {"host_s_per_kernel", "Host time per kernel",
         "What the framework takes to issue one. A layer of shorter kernels waits for the host.",
         latency(stack.hostSecondsPerKernel)},
        {"host_s_per_expert", "Host time per expert", "To issue one expert's part of a grouped GEMM.",
         latency(stack.hostSecondsPerExpert)},
        {"host_s_per_routing", "Host time per routing",
         "The GPU idles this long in a layer of experts, while the host reads how many tokens each one gets. Full CUDA "
         "graphs avoid it.",
         latency(stack.hostSecondsPerRouting)},
        {"host_s_per_pass", "Host time per pipeline pass", "The GPU idles this long before each pass of a pipeline.",
         latency(stack.hostSecondsPerPass)},
        {"host_s_per_step", "Host time per step", "The GPU idles this long in each step, for data, checks and logging.",
         latency(stack.hostSecondsPerStep)},
        {"replays_decoding", "Replay decode passes",
         "A decode pass is replayed as one graph, so it never waits for the host.", &stack.replaysDecoding},
    };
}

Fields overlapFields(Stack& stack)
{
    return {
        {"overlap_gradient_reduction", "Overlap gradient reduction",
         "Buckets are reduced while the backward pass goes on.", &stack.overlapGradientReduction},
        {"overlap_zero3_reduction", "Overlap it under ZeRO 3",
         "Where the weights are sharded, gradient reduction overlaps even if it does not otherwise.",
         &stack.overlapZero3Reduction},
        {"overlap_weight_gather", "Overlap weight gathering",
         "Under ZeRO 1 and 2, updated weights are gathered beside the next step's first forward pass.",
         &stack.overlapWeightGather},
        {"overlap_tensor_backward", "Overlap tp in the backward pass",
         "The sum of an input gradient runs beside the weight-gradient GEMM.", &stack.overlapTensorBackward},
        {"pipeline_tensor_traffic", "Overlap tp piece by piece",
         "With sequence parallelism, gathers and scatters run in pieces beside their own GEMM.",
         &stack.pipelineTensorTraffic},
        {"overlap_sends", "Overlap pipeline sends",
         "A stage starts its next pass while its last output is still being sent.", &stack.overlapSends},
        {"overlap_interleaved_sends", "Overlap them when interleaved",
         "Under the interleaved schedule, sends overlap even if they do not otherwise.",
         &stack.overlapInterleavedSends},
        {"scatter_sends", "Scatter pipeline sends",
         "Each tp GPU sends only its part, and the next stage gathers the parts.", &stack.scatterSends},
        {"pipeline_keeps_weights", "Pipelines keep whole weights",
         "In a pipeline, ZeRO 2 and 3 gather and reduce once a step, as ZeRO 1 does.", &stack.pipelineKeepsWeights},
        {"syncs_every_micro_batch", "Sync every micro-batch",
         "Without a pipeline, gradients are summed over all replicas after each micro-batch, and ZeRO 2 gathers the "
         "weights before each.",
         &stack.syncsEveryMicroBatch},
        {"has_deepep", "Has DeepEP",
         "The automatic dispatcher is DeepEP where experts cross the network, and HybridEP where they cross nodes "
         "within a rack.",
         &stack.hasDeepEp},
        {"fsdp_copy_bytes", "FSDP's copies",
         "Read and written under ZeRO 3 for each weight that leaves a gather's buffer, and for each byte of gradient "
         "that enters a reduction's.",
         real(stack.fsdpCopyBytes, 0, 100, {"bytes", 1})},
        {"gradient_bucket_bytes", "Gradient bucket",
         "Finished layers are reduced together once their gradients reach this size. Traffic that overlaps nothing "
         "is cut to it.",
         real(stack.gradientBucketBytes, 0, 1e12, {"MiB", bytesPerMiB})},
        {"prefetch_layers", "Prefetch", "How many layers ahead sharded or offloaded weights are fetched.",
         count(stack.prefetchLayers, 0, 64)},
        {"prefetch_overtakes", "Prefetch overtakes",
         "A prefetch is queued ahead of the traffic of the layers before its own. Otherwise it waits its turn "
         "behind that.",
         &stack.prefetchOvertakes},
        {"fetches_by_block", "Fetch block by block",
         "A layer's attention and its MLP are gathered, summed and recomputed apart, and the prefetch counts "
         "those.",
         &stack.fetchesByBlock},
        {"one_queue", "One communication queue",
         "Every collective waits for all that were issued before it, whatever their group.", &stack.oneQueue},
        {"barrier_between_passes", "Barrier between passes",
         "A pass starts only when the collectives of the one before have ended.", &stack.barrierBetweenPasses},
    };
}

Fields memoryFields(Stack& stack)
{
    return {
        {"master_weights", "Master weights", "The optimizer keeps an fp32 copy of narrower weights.",
         &stack.masterWeights},
        {"fp32_gradients", "fp32 gradients", "Gradients are kept and reduced in fp32.", &stack.fp32Gradients},
        {"optimizer_copies_gradients", "Optimizer copies gradients",
         "The optimizer keeps its own fp32 copy of 16-bit gradients.", &stack.optimizerCopiesGradients},
        {"casts_on_gather", "Cast weights when gathering", "Under ZeRO 3 only the fp32 weights are kept, as in FSDP.",
         &stack.castsOnGather},
        {"pipeline_shards_optimizer", "Pipelines shard the optimizer",
         "A pipeline in bf16 runs as ZeRO 1 even where ZeRO is off.", &stack.pipelineShardsOptimizer},
        {"frees_gradients", "Free gradients",
         "Gradients are freed after the update, so with one micro-batch they arise only as the activations go.",
         &stack.freesGradients},
        {"holds_frozen_inputs", "Hold frozen layers' inputs",
         "With adapters under ZeRO 3, each layer's input and its gradient stay until the backward pass ends, as in "
         "FSDP 1.",
         &stack.holdsFrozenInputs},
        {"offloads_gradients", "Offload gradients",
         "Under ZeRO 2 and 3, an offloaded optimizer takes the gradients to the host as they arise.",
         &stack.offloadsGradients},
        {"keeps_elementwise_outputs", "Keep norms' outputs",
         "The outputs of norms and activations are stored. Otherwise the backward kernels make them again.",
         &stack.keepsElementwiseOutputs},
        {"casts_activation_input", "Store the activation's input in fp8",
         "Where GEMMs run in fp8, the input of the MLP's activation is stored in it too.", &stack.castsActivationInput},
        {"keeps_gathered_inputs", "Keep gathered inputs",
         "With sequence parallelism, a GEMM stores its whole input in place of gathering it again.",
         &stack.keepsGatheredInputs},
        {"gathers_logits", "Gather logits", "Every tp GPU computes the loss over the whole vocabulary.",
         &stack.gathersLogits},
        {"logit_copies", "Logit copies", "How many fp32 copies of the logits an unfused loss holds at once.",
         real(stack.logitCopies, 1, 8)},
        {"fused_logit_copies", "Fused logit copies", "How many 16-bit copies of the logits a fused loss holds at once.",
         real(stack.fusedLogitCopies, 1, 8)},
        {"working_copies", "Working copies",
         "How many tensors of a layer's widest size its backward pass holds besides what was stored.",
         real(stack.workingCopies, 1, 16)},
        {"reserve_bytes", "Reserved memory", "Memory taken by the driver and the libraries' workspaces.",
         gibibytes(stack.reserveBytes, 0)},
        {"group_buffer_bytes", "Buffers per group",
         "What the communication library takes for each kind of parallelism in use.",
         gibibytes(stack.groupBufferBytes, 0)},
        {"allocator_overhead", "Allocator overhead",
         "Memory lost to fragmentation, as a share of the tensors that come and go.", loss(stack.allocatorOverhead)},
    };
}

Fields servingFields(Stack& stack)
{
    constexpr int mostPageTokens = 1 << 16;
    return {
        {"is_server", "A server",
         "It serves rather than trains. It runs at the device's serving clock, multiplies 4-bit weights as they are, "
         "and issues small kernels from within the GEMMs beside them.",
         &stack.isServer},
        {"step_tokens", "Usual token budget",
         "The most tokens in one step of a replica, unless the strategy says otherwise.",
         count(stack.stepTokens, 1, maxStepTokens)},
        {"most_running", "Most running requests", "In one replica, however many its cache holds.",
         count(stack.mostRunning, 1, maxConcurrency)},
        {"mixes_prefill", "Mix prefill with decoding",
         "A step with a chunk of a prompt also decodes. Otherwise the running requests wait for it.",
         &stack.mixesPrefill},
        {"memory_share", "Share of the memory", "What the server may take of each GPU, with its weights and its cache.",
         share(stack.memoryShare)},
        {"free_memory_share", "Cache's share of the rest", "What the cache gets of the part of that which is left.",
         share(stack.freeMemoryShare)},
        {"page_tokens", "Tokens in a page", "The cache is handed out in pages of this size.",
         count(stack.pageTokens, 1, mostPageTokens)},
        {"reserves_answer", "Reserve the whole answer",
         "A request starts only if there are pages for all its tokens. Otherwise it takes them as it grows.",
         &stack.reservesAnswer},
        {"overlaps_scheduling", "Overlap scheduling",
         "Without a pipeline, the host prepares the next step while the GPU runs this one.", &stack.overlapsScheduling},
        {"host_s_per_request", "Host time per request", "What each running request adds to the host's time per step.",
         latency(stack.hostSecondsPerRequest)},
        {"front_end_s", "Front end", "To receive and tokenize a request, and to send its first token back.",
         real(stack.frontEndSeconds, 0, 10, {"ms", 1e-3})},
        {"prompts_ahead_share", "Prompts ahead",
         "Requests come in bunches. This is the share of the others running whose prompts a new one finds ahead of "
         "it.",
         loss(stack.promptsAheadShare)},
        {"graph_tokens", "Replayed tokens", "A step with a prompt is replayed as a graph too, up to so many tokens.",
         count(stack.graphTokens, 0, maxStepTokens, "None")},
        {"small_kernel_s", "Start of a small kernel",
         "What a norm, a cast or the like takes besides its traffic, where those are fused and queued back to back. 0 "
         "is "
         "the device's launch time.",
         latency(stack.smallKernelSeconds)},
        {"one_shot_s", "One-shot all-reduce",
         "The latency of summing a small tensor on the fast links, with every GPU reading all the others' copies at "
         "once. 0 where there is no such kernel.",
         latency(stack.oneShotSeconds)},
        {"routing_spread", "Spread of the routing",
         "How much the experts differ in how often they are chosen: the standard deviation over the mean.",
         real(stack.routingSpread, 0, 4)},
    };
}

Fields splittingFields(Stack& stack)
{
    return {
        {"balances_stages", "Always balance stages",
         "Unless the strategy says otherwise, each stage is filled in turn to its share of the time.",
         &stack.balancesStages},
        {"copies_kv_heads", "Copy key-value heads", "tp may exceed the key-value heads, which are then copied.",
         &stack.copiesKvHeads},
        {"needs_whole_rounds", "Whole interleaved rounds", "Interleaving needs a multiple of pp micro-batches.",
         &stack.needsWholeRounds},
        {"uneven_shards", "Uneven shards", "A degree need not divide what it splits; the GPU with most sets the pace.",
         &stack.unevenShards},
        {"fractional_shards", "Fractional shards", "tp splits heads and widths evenly, even into fractions.",
         &stack.fractionalShards},
    };
}

} // namespace

std::vector<FieldGroup> fieldGroupsOf(Stack& stack)
{
    return {{"General", namingFields(stack)},  {"Pricing", pricingFields(stack)},    {"Kernels", kernelFields(stack)},
            {"Host", hostFields(stack)},       {"Overlap", overlapFields(stack)},    {"Memory", memoryFields(stack)},
            {"Serving", servingFields(stack)}, {"Splitting", splittingFields(stack)}};
}

Fields fieldsOf(Stack& stack)
{
    Fields all;
    for (FieldGroup& group : fieldGroupsOf(stack))
        std::ranges::move(group.fields, std::back_inserter(all));
    return all;
}

} // namespace shardscope
