#pragma once

#include "core/scenario/model.h"
#include "core/scenario/scenario.h"
#include "core/scenario/workload.h"

namespace shardscope {

/// What a step does with a layer beyond its forward pass.
enum class Trainability : std::uint8_t {
    Trained,
    Adapted,   ///< its weights are frozen, and low-rank adapters beside them are trained
    Frozen,    ///< it only passes the gradient on to something trained before it
    Unvisited, ///< nothing before it is trained either, so the backward pass never reaches it
};

constexpr bool learns(Trainability trainability)
{
    return trainability == Trainability::Trained || trainability == Trainability::Adapted;
}

/// Says how each part of a model learns under a workload.
class FreezePlan {
public:
    FreezePlan() = default;
    FreezePlan(const Model& model, const Workload& workload);

    Trainability ofInput() const { return m_input; }
    Trainability ofOutput() const { return m_output; }

    /// `first` is the layer's first block.
    Trainability ofLayer(int layer, const Block& first) const
    {
        return m_mode == Mode::Finetune ? ofTunedLayer(layer, first) : m_input;
    }

    /// Whether anything before that layer is trained.
    bool needsGradientBefore(int layer) const { return learns(m_input) || m_firstTrained < layer; }
    bool trainsAnything() const { return m_trainsAnything; }

    /// Layers with the same blocks learn alike, wherever they stand.
    bool isUniform() const { return m_mode != Mode::Finetune; }
    int joinLayer() const { return m_joinLayer; }

private:
    bool isFrozen(int layer, const Block& first) const;
    Trainability ofTunedLayer(int layer, const Block& first) const;
    int firstTrainedLayer(const Model& model) const;

    Mode m_mode = Mode::Train;
    Freezing m_frozen;
    bool m_adapts = false;
    bool m_trainsAnything = true;
    Trainability m_input = Trainability::Trained;
    Trainability m_output = Trainability::Trained;
    int m_joinLayer = 0;
    int m_firstTrained = maxLayers;
};

/// "fp8 and MXFP4": the formats that the workload or else the model gives weights. Empty if there are none.
std::string describeWeightFormats(const Scenario& scenario);

/// "fine-tuning with LoRA rank 16, embedding frozen", "inference, 128 new tokens"; empty for training.
std::string describeMode(const Model& model, const Workload& workload);

} // namespace shardscope
