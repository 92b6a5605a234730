#pragma once

#include "core/open/input.h"

namespace shardscope {

// Swapping one part of a scenario. What depends on that part follows, and where the strategy would break a rule it
// becomes the nearest valid one, with a note.

Scenario withModel(const Scenario& before, Model model, Warnings& notes);

/// The model is the scenario's own in another form, so the workload and the cluster stay as they are.
Scenario withDerivedModel(Scenario scenario, Model model, Warnings& notes);

/// A uniform cluster is scaled to the scenario's GPU count.
Scenario withCluster(Scenario scenario, Cluster cluster, Warnings& notes);

/// It keeps its own GPU count.
Scenario withEditedCluster(Scenario scenario, Cluster cluster, Warnings& notes);

/// Inference switches off the savers that only training has, and takes the usual micro-batch.
Scenario withMode(const Scenario& before, Mode mode, Warnings& notes);

/// In order, but a trainer's settings, a calibration and a task last. A whole scenario replaces the old one as it is;
/// runs and timelines are no part of a scenario and change nothing. Throws InputError for a task that is not for the
/// model or the cluster.
Scenario withInputs(Scenario scenario, std::span<const Input> inputs, Warnings& notes);

/// Loads a run from any table: its model too, if that is a preset. A note says if a simulated run comes out otherwise.
Scenario withImportedRun(Scenario scenario, const Run& run, Warnings& notes);

} // namespace shardscope
