#pragma once

#include "core/engine/layer_builder.h"

namespace shardscope {

/// How a router picks a token's experts: `topGroups` of `groups` equal groups first, and then `picks` within those.
struct Routing {
    int experts = 1;
    int picks = 1;
    int groups = 1;
    int topGroups = 1;
};

/// How many of `places` a token goes to on average, if the experts are dealt out to them in order and all choices are
/// equally likely.
double placesHit(const Routing& routing, int places);

/// Of a device's experts, the share that so many tokens reach. A step that decodes has so few that the weights of some
/// are not read. In a server it is that of the device with the most, which the others wait for.
double busyShareOf(const LayerBuilder& layer, const Experts& experts, double tokens);

/// The all-to-all that takes a device's tokens to their experts. `copyBytes` counts a copy for each expert.
Collective exchangeOf(const LayerBuilder& layer, const Experts& experts, double copyBytes);

} // namespace shardscope
