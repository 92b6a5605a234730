#pragma once

#include "core/lessons/lesson.h"

namespace shardscope {

// A page that is handed out has no simulator, so all that its controls can reach is worked out beforehand.

struct ChoiceControl {
    std::string label;
    std::vector<std::string> values;
};

struct Choice {
    std::vector<int> picks; ///< for each control, the index of its value
    Scenario scenario;
};

struct Choices {
    std::vector<ChoiceControl> controls;
    std::vector<Choice> all; ///< the first is where it starts
};

/// Valid attempts that change only what may change, with the solution among them.
Choices choicesOf(const Challenge& challenge);

/// The scenario, and the ways nearest to it of splitting its GPUs between dp, tp and pp.
Choices degreeChoicesOf(const Scenario& scenario);

} // namespace shardscope
