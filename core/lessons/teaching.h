#pragma once

#include "core/lessons/lesson.h"
#include "core/step/evaluation.h"

namespace shardscope {

// A lesson's numbers and its verdicts, from the engine. These throw InputError for a formula that cannot be worked out.

/// With every formula of its texts replaced by its value.
LessonStep filledIn(LessonStep step);
Challenge filledIn(Challenge challenge);

struct GoalState {
    std::string goal;    ///< "MFU ≥ 40%"
    std::string reading; ///< "38.2%"
    bool isMet = false;
};

struct ChallengeState {
    std::vector<GoalState> goals;
    std::vector<std::string> toPutBack; ///< "Global batch to 64"

    bool isSolved() const { return toPutBack.empty() && std::ranges::all_of(goals, &GoalState::isMet); }
};

ChallengeState judge(const Challenge& challenge, const Evaluation& start, const Evaluation& attempt);

/// Formulas that cannot be worked out, claims that do not hold, and a challenge that is solved from the start or not by
/// its solution. Each names its file and line.
std::vector<std::string> faultsOf(const Lesson& lesson);

/// The whole of it with its numbers and answers, as Markdown.
std::string handoutOf(const Lesson& lesson);

} // namespace shardscope
