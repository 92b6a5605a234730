#pragma once

#include "app/cli/command.h"
#include "core/explore/serving_answer.h"
#include "core/open/input.h"
#include "core/search/summary.h"

namespace shardscope {

/// The search that the files and the flags ask for.
SearchRequest searchRequestFrom(std::span<const Input> inputs, const Arguments& arguments, Warnings& warnings);

/// Carries out such a search of a scenario that serves. `saved` is its file's budget. Throws InputError.
ServingAnswer servingAnswerFrom(const SearchRequest& request, const Flags& saved, const Arguments& arguments);

inline constexpr Option firstTokenOption{firstTokenFlag, "TIME",
                                         "Serve, and keep the mean wait for the first token within this"};
inline constexpr Option perTokenOption{perTokenFlag, "TIME", "Serve, and keep the mean time per token within this"};
inline constexpr Option requestRateOption{requestRateFlag, "N",
                                          "Serve, and find the fewest GPUs for so many requests a second"};
inline constexpr Option objectiveOption{"--objective", "NAME",
                                        "Of a search: throughput (default), latency, memory, cost or days"};
inline constexpr Option headroomOption{"--headroom", "PERCENT",
                                       "Of each GPU's memory, for a search to leave free (default 0)"};
inline constexpr Option stagePlansOption{
    "--stage-plans", "LIST",
    "Of uniform and own, to search (default: both on mixed clusters and for profiles, else uniform)"};
inline constexpr Option trainerOption{"--for", "TRAINER",
                                      "Search only what megatron, deepspeed, torchtitan, torchtitan-toml, trl, "
                                      "torchtune, vllm or sglang can start, with its "
                                      "stack; any opens the whole space (default: what one of them can start)"};
inline constexpr Option exhaustiveOption{"--exhaustive", "",
                                         "Let a search also simulate what cannot be among the best"};

} // namespace shardscope
