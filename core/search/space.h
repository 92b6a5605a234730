#pragma once

#include "core/trainers/servers/server_launch.h"
#include "core/trainers/trainer_rules.h"

namespace shardscope {

/// The most pairs of GPU count and global batch in one search. Each is a whole search of its own.
inline constexpr std::size_t mostSizes = 256;

/// The values that one dimension may take.
class Allowed {
public:
    struct Range {
        int least = 0;
        int most = std::numeric_limits<int>::max();

        bool operator==(const Range&) const = default;
    };

    /// Any.
    Allowed() = default;
    explicit Allowed(std::vector<Range> ranges) : m_ranges(std::move(ranges)) {}
    static Allowed only(std::span<const int> values);
    /// Of numbers, switches or the values of an enum.
    template <class... Values>
    static Allowed oneOf(Values... values)
    {
        return only(std::array{static_cast<int>(values)...});
    }
    /// The same values as a default, which nobody has asked for.
    Allowed asDefault() const;

    bool isAny() const { return m_ranges.empty(); }
    bool isDefault() const { return m_isDefault; }
    bool contains(int value) const;

    /// The value, if there is only one.
    std::optional<int> single() const;

    /// Those of `values` that are allowed, and those that were named one by one, so that they are refused with a
    /// reason. Ascending.
    std::vector<int> among(std::vector<int> values) const;
    std::vector<int> between(int least, int most) const;

    bool operator==(const Allowed&) const = default;

private:
    std::vector<Range> m_ranges;
    bool m_isDefault = false;
};

/// "8", "2,4,8", "2..8", "..8" or "any"; a choice by its keys. A range of GPU counts or of batches doubles, unless it
/// has a step: "256..1024:128". Offloads are separated by "/", since a comma joins their parts. Throws InputError.
Allowed parseAllowed(SettingId dimension, std::string_view text, std::string_view origin);

// These throw InputError too.
double parseAmount(std::string_view text, std::string_view origin);   ///< "2.5", "300B", "15T"
double parseHeadroom(std::string_view text, std::string_view origin); ///< "10" or "10%", as a share

/// Which of the valid strategies a search offers, where no one trainer is chosen.
enum class Offer : std::uint8_t {
    Startable,  ///< those that leave the arithmetic alone, and that a trainer can start if any covers the scenario
    Any,        ///< all of them
    Unlabelled, ///< all of them, without working out who can start each
};

/// The software that each trainer would run a plan with. Where one is absent, that is the scenario's own stack.
using TrainerStacks = EnumArray<Trainer, std::optional<Stack>>;

/// The strategies that a search covers. What has no dimension is the scenario's, and so are the GPU count and the
/// global batch unless they are listed.
struct SearchSpace {
    /// Everything, but for what would multiply it for little gain: no hybrid sharding, no recompute of only some
    /// layers, and no strategy per layer class. suitedTo narrows it further.
    SearchSpace();

    EnumArray<SettingId, Allowed> allowed;
    std::vector<int> layersPerStage;      ///< empty: automatic
    std::optional<Trainer> trainer;       ///< only what it can run
    std::optional<ServerSoftware> server; ///< likewise, for a scenario that serves
    Offer offer = Offer::Startable;
    TrainerStacks trainerStacks;

    /// The dimensions that a limit names.
    SettingSet limited() const;

    /// Whether it has strategies per layer class.
    bool coversClasses() const;
    bool covers(StagePlans plans) const { return allowed[SettingId::StagePlans].contains(static_cast<int>(plans)); }

    bool operator==(const SearchSpace&) const = default;
};

/// Those that a default search of the scenario is held to. None for a search by layer class, on a mixed cluster or of
/// another tool's files.
TrainerSet trainersFor(const Scenario& scenario);

/// Fits what `space` leaves at its default to the scenario. Inference drops the memory options that only training has.
/// With embedding tables, strategies per layer class or MAD-Max's stack, the search is over the classes' methods, pp,
/// the micro-batch and full recompute. Stages of their own are searched on mixed clusters and for profiled models.
SearchSpace suitedTo(const Scenario& scenario, SearchSpace space);

/// dp, tp, pp and the micro-batch vary, or else the layer classes' methods; the rest is as in the scenario.
SearchSpace gridAround(const Scenario& scenario);

/// That of the scatter, in which ep varies too, and a server's concurrency.
SearchSpace scatterGridAround(const Scenario& scenario);

/// The scenario with all that the space varies set to one value, so that equal ones mean equal searches.
Scenario withoutWhatVaries(Scenario scenario, const SearchSpace& space);

} // namespace shardscope
