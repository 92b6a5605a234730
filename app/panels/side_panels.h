#pragma once

#include "core/explain/explanation.h"

#include <QObject>

class QDockWidget;
class QMainWindow;
class QSettings;

namespace shardscope {

class Document;
class ExplanationView;
class LessonPanel;
class WhatIfPanel;

enum class Panel : std::uint8_t { Explanation, WhatIf, Lessons };

constexpr auto namesOf(Panel)
{
    return std::to_array<EnumName>({{"explanation", "Explanation"}, {"what-if", "What If"}, {"lessons", "Lessons"}});
}

/// The panels that open at the right of the window, one in front of the other.
class SidePanels final : public QObject {
    Q_OBJECT

public:
    SidePanels(QMainWindow& window, Document& document, QSettings& settings);

    WhatIfPanel& whatIf() { return *m_whatIf; }
    LessonPanel& lessons() { return *m_lessons; }

    /// Null while the strategy is not valid.
    void setEvaluation(const std::shared_ptr<const Evaluation>& evaluation);
    void show(Panel panel);
    /// Closes it if it is in front, and else shows it.
    void toggle(Panel panel);

    void explainTopic(const Topic& topic);
    /// The same, but a lesson stays in front.
    void offerTopic(const Topic& topic);
    void fitToType();
    /// Before the document goes.
    void destroy();

Q_SIGNALS:
    void lessonsClosed();

private:
    QMainWindow& m_window;
    ExplanationView* m_explanation;
    WhatIfPanel* m_whatIf;
    LessonPanel* m_lessons;
    EnumArray<Panel, QDockWidget*> m_docks;
};

} // namespace shardscope
