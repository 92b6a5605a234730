#pragma once

#include "core/engine/blocks/blocks.h"

namespace shardscope {

/// The attention proper, for the heads of one tensor-parallel rank.
struct AttentionCore {
    double heads = 1;
    double kvHeads = 1;
    double keySize = 1;
    double valueSize = 1;
    bool isCausal = true;
    int window = 0; ///< 0: no limit
    bool isChunked = false;
    int compression = 0;   ///< beyond the window, so many tokens make one key; 0 for none
    int topKeys = 0;       ///< an indexer leaves so many of the keys, or of the compressed ones; 0 for all
    double latentSize = 0; ///< what it caches for a token for all heads together, if it does not cache each head's
    bool ownsCache = true;

    double queryWidth() const { return heads * keySize; }
    double keyValueWidth() const { return compression > 0 ? latentSize : kvHeads * (keySize + valueSize); }
    double outputWidth() const { return heads * valueSize; }
};

/// How many keys a causal query sees on average, of at most `limit`. A limit of 0 is none.
double visibleKeys(double sequence, int limit);

/// On average over the tokens of a prompt that are not cached. `visibleAt(length)` is the mean over a whole sequence.
template <class VisibleAt>
double visibleBeyondPrefix(const LayerBuilder& layer, VisibleAt visibleAt)
{
    const Scenario& scenario = layer.scenario();
    const double whole = scenario.workload.sequence * layer.context().lengths.document;
    const double cached = cachedTokensOf(scenario);
    return cached > 0 ? (whole * visibleAt(whole) - cached * visibleAt(cached)) / (whole - cached) : visibleAt(whole);
}

/// The length at which a decode pass is priced. The cache grows evenly, so that is its mean.
double meanDecodedLength(const Workload& workload);

/// Of one cached value, in the cache's format.
double cachedValueBytes(const LayerBuilder& layer);

/// With its cache, and its traffic under cp.
void addCore(LayerBuilder& layer, const AttentionCore& core);

void addRotary(LayerBuilder& layer, double width);

/// Multiplies the attention's output, of that width, by a gate that has been projected already.
void addOutputGate(LayerBuilder& layer, double outputWidth, double gateWidth);

} // namespace shardscope
