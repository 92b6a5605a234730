#pragma once

#include "core/explain/explanation.h"
#include "core/lessons/teaching.h"

#include <QObject>

class QDockWidget;
class QMainWindow;
class QSettings;

namespace shardscope {

class Document;
class Evaluator;
class LessonPanel;

enum class Panel : std::uint8_t { Explanation, WhatIf, Lessons };

constexpr auto namesOf(Panel)
{
    return std::to_array<EnumName>({{"explanation", "Explanation"}, {"what-if", "What If"}, {"lessons", "Lessons"}});
}

/// The panels that open at the right of the window, one in front of the other. Each is made when it is first needed.
class SidePanels final : public QObject {
    Q_OBJECT

public:
    SidePanels(QMainWindow& window, Document& document, const Evaluator& evaluator, QSettings& settings);

    LessonPanel& lessons();
    bool isInFront(Panel panel) const;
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
    void sceneSet(const shardscope::LessonScene& scene);
    void noted(const shardscope::Warnings& notes);

private:
    QDockWidget& dock(Panel panel);
    QWidget* makeContents(Panel panel, QDockWidget& dock);

    QMainWindow& m_window;
    Document& m_document;
    const Evaluator& m_evaluator;
    QSettings& m_settings;
    EnumArray<Panel, QDockWidget*> m_docks;
};

} // namespace shardscope
