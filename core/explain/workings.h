#pragma once

#include "core/explain/explanation.h"

namespace shardscope {

// What the files of this folder share.

DerivationStep timeStep(std::string name, double seconds, std::string formula = {}, std::string values = {});
DerivationStep timeStep(std::string name, Duration time, std::string formula = {}, std::string values = {});
DerivationStep memoryStep(std::string name, double bytes, std::string formula = {}, std::string values = {});

/// Appends the sum of the part's workings, which are all times or all amounts of memory.
void addSum(Derived& part, std::string name, bool isTime);

/// "stage 2", or on a mixed cluster "stage 0b: v100-16gb".
std::string placeOf(const Result& result, int device);
int tightestDevice(const Result& result);

/// From the operation's size to its time. Adds the links that it crosses to `notes`.
Derived priceSteps(const Evaluation& evaluation, const SpanPlace& place, std::vector<std::string>& notes);

/// Nothing unless the result serves, and the metric then has a derivation of its own.
std::optional<Explanation> explainServed(const Result& result, Metric metric);
Explanation explainServedCache(const Result& result, const SteadyState& state, int index);

Explanation explainTopic(const Evaluation& evaluation, Metric metric);
Explanation explainTopic(const Evaluation& evaluation, const TimePart& part);
Explanation explainTopic(const Evaluation& evaluation, const MemoryPart& part);
Explanation explainTopic(const Evaluation& evaluation, const Stretch& stretch);

} // namespace shardscope
