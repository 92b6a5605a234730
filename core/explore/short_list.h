#pragma once

#include "core/runs/ranking.h"

namespace shardscope {

inline constexpr std::size_t mostListedPlans = 5;

struct ListedPlan {
    Run run;
    Scenario scenario{};
    std::vector<Run> twins{}; ///< with the same degrees and nearly the same speed, but more options
    bool ties = false;        ///< it lies within the error of the best
    std::string trade{};      ///< one sentence
};

/// Up to five plans that really differ, the one to take first. A tight one comes after a safe one that ties with it.
/// `scenario` is the one that was searched.
std::vector<ListedPlan> shortListOf(const Scenario& scenario, const RunTable& table, Objective objective);

/// "2. Tie: dp 8, tp 8, ZeRO 1"; `place` is counted from 0.
std::string titleOf(const ListedPlan& plan, std::size_t place);

/// "9.21 s ±11%, 61.3 GiB ±11%, fits, 41.2 days"
std::string describeFigures(const Run& run, const Budget& budget);

/// What speaks against `other`, or for it, beside `winner`.
std::string whyNot(const Scenario& other, const Scenario& winner);

} // namespace shardscope
