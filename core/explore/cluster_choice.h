#pragma once

#include "core/explore/short_list.h"
#include "core/syntax/flags.h"

#include <stop_token>

namespace shardscope {

/// One cluster at one GPU count.
struct ClusterOption {
    std::string cluster;
    int gpus = 1;
    std::optional<ListedPlan> plan{}; ///< the first of its short list; nothing where none fits
    double days = 0;
    double cost = 0; ///< in GPU-hours unless every cluster has a price
    double goodput = 1;
};

struct ClusterChoice {
    std::string model;
    std::vector<ClusterOption> options; ///< by cluster, and then by rising GPU count
    bool hasPrices = false;
    double deadlineDays = 0; ///< 0 for none

    std::string_view costLabel() const { return hasPrices ? "Cost" : "GPU-hours"; }
};

/// A search for each of --clusters at each of --gpu-counts, with the budget of the flags. Throws InputError.
ClusterChoice clusterChoiceOf(const Scenario& scenario, const Flags& flags, const std::stop_token& stop = {});

/// The fastest and the cheapest, and with a deadline the cheapest and the fewest GPUs that meet it.
std::string describeChoice(const ClusterChoice& choice);

/// A row of headers, and one for each option.
std::vector<std::vector<std::string>> tableOf(const ClusterChoice& choice);

void writeClusterChoiceCsv(std::ostream& out, const ClusterChoice& choice);

} // namespace shardscope
