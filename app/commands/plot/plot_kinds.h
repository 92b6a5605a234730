#pragma once

#include "app/cli/command.h"
#include "core/open/input.h"
#include "widgets/canvas/figure.h"

namespace shardscope {

struct Drawing {
    std::unique_ptr<Figure> figure;
    std::string remark{}; ///< for stdout
};

/// One thing that `plot` draws.
struct PlotKind {
    std::string_view key;
    std::string flags; ///< its own, separated by spaces. A flag that no kind lists is for all of them.

    /// Empty for the window, which is no figure.
    std::function<Drawing(std::vector<Input> inputs, const Arguments& arguments, Warnings& warnings)> draw{};

    bool isWindow() const { return !draw; }
    bool lists(std::string_view flag) const;
};

const std::vector<PlotKind>& plotKinds();
std::vector<EnumName> plotNames();

} // namespace shardscope
