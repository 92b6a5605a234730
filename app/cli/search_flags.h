#pragma once

#include "app/cli/command.h"
#include "app/jobs/search_job.h"
#include "core/open/input.h"

namespace shardscope {

/// The search that the files and the flags ask for.
SearchRequest searchRequestFrom(std::span<const Input> inputs, const Arguments& arguments, Warnings& warnings);

inline constexpr Option objectiveOption{"--objective", "NAME",
                                        "Of a search: throughput (default), latency, memory, cost or days"};
inline constexpr Option headroomOption{"--headroom", "PERCENT",
                                       "Of each GPU's memory, for a search to leave free (default 0)"};
inline constexpr Option stagePlansOption{
    "--stage-plans", "LIST",
    "Of uniform and own, to search (default: both on mixed clusters and for profiles, else uniform)"};
inline constexpr Option trainerOption{
    "--for", "TRAINER",
    "Search only what megatron, deepspeed, torchtitan, torchtitan-toml, trl or torchtune can start, with its "
    "stack; any opens the whole space (default: what one of them can start)"};
inline constexpr Option exhaustiveOption{"--exhaustive", "",
                                         "Let a search also simulate what cannot be among the best"};

} // namespace shardscope
