#pragma once

#include "app/commands/plot/plot_flags.h"
#include "widgets/canvas/figure.h"

namespace shardscope {

struct Drawing {
    std::unique_ptr<Figure> figure;
    std::string remark{}; ///< for stdout
};

/// By itself, or beside the scenario that the other inputs and the flags name.
Drawing drawTrace(Plot plot, std::vector<Input> inputs, const Arguments& arguments, Warnings& warnings);

} // namespace shardscope
