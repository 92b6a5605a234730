#pragma once

#include "core/base/text.h"
#include "core/lessons/lesson.h"
#include "core/settings/degree_editing.h"
#include "core/settings/knobs.h"
#include "core/settings/settings.h"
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

/// Whether a list such as a challenge's `mayChange` takes in that setting.
bool covers(std::span<const std::string> keys, std::string_view key, KnobSection section);
/// What an attempt has changed and may not, each with the value to put back.
std::vector<std::string> changesBeyond(const Challenge& challenge, const Scenario& attempt);

ChallengeState judge(const Challenge& challenge, const Evaluation& start, const Evaluation& attempt);

/// What the window is to show at one moment of a lesson.
struct LessonScene {
    Scenario scenario;
    Exhibit exhibit;
    std::vector<std::string> controls; ///< the keys of those to offer, or of their sections
    std::optional<Readings> before{};  ///< what its figures are to be compared with
    std::shared_ptr<const Challenge> challenge{};
    bool isOutcome = false; ///< of the scene before, whose axes it keeps

    bool offers(SettingId id) const;
    /// Whether any figure of the model, of the cluster or of the stack is among the controls.
    bool offersFiguresOf(KnobSection part) const;
    /// Also the degrees that are not on offer, and in a challenge the GPU count if that is not.
    Holds holding(Holds holds) const;
};

/// Formulas that cannot be worked out, claims that do not hold, and a challenge that is solved from the start or not by
/// its solution. Each names its file and line.
std::vector<std::string> faultsOf(const Lesson& lesson);

/// The name and the meaning of each figure that a formula can use besides the settings.
TextRows formulaNames();

/// The whole of it with its numbers and answers, as Markdown.
std::string handoutOf(const Lesson& lesson);

} // namespace shardscope
