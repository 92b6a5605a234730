#include "widgets/controls/explanation_view.h"

#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/theme/qt_text.h"
#include "widgets/theme/theme.h"

#include <QApplication>
#include <QClipboard>
#include <QGridLayout>
#include <QTextBrowser>

namespace shardscope {
namespace {

QString escaped(std::string_view text)
{
    return toQt(text).toHtmlEscaped();
}

QString htmlOf(const DerivationStep& step, const Theme& theme)
{
    QString html = QStringLiteral("<p style='margin:5px 0 0 0'>%1").arg(escaped(step.name));
    const QString result = QStringLiteral(" = <b>%1</b></p>").arg(escaped(step.result).replace(' ', QChar::Nbsp));
    if (!step.formula.empty())
        html += QStringLiteral(" <span style='color:%1'>= %2</span>").arg(theme.muted.name(), escaped(step.formula));
    if (!step.values.empty())
        html += QStringLiteral("</p><p style='margin:0 0 0 14px'>= %1").arg(escaped(step.values));
    return html + result;
}

QString htmlOf(const Explanation& explanation, const Theme& theme)
{
    QString html =
        QStringLiteral("<p style='margin:0'><big><b>%1: %2</b></big><br><span style='color:%3'>%4</span></p>")
            .arg(escaped(explanation.title), escaped(explanation.outcome().result), theme.muted.name(),
                 escaped(explanation.place));
    for (const Derived& part : explanation.parts) {
        if (!part.heading.empty())
            html += QStringLiteral("<p style='margin:12px 0 0 0; color:%1'><b>%2</b></p>")
                        .arg(theme.accent.name(), escaped(part.heading));
        for (const DerivationStep& step : part.steps)
            html += htmlOf(step, theme);
    }
    for (const std::string& note : explanation.notes)
        html += QStringLiteral("<p style='margin:10px 0 0 0; color:%1'>%2</p>").arg(theme.muted.name(), escaped(note));
    return html;
}

std::optional<int> deviceOf(const Topic& topic)
{
    return std::visit(Overloaded{[](Metric) { return std::optional<int>(); },
                                 [](const auto& part) { return std::optional(part.device); }},
                      topic);
}

} // namespace

ExplanationView::ExplanationView(QWidget* parent)
    : QWidget(parent),
      m_choice(comboBox("topic", tr("Number"),
                        tr("Which number to derive. A click on a headline figure, a bar or a span chooses it too."))),
      m_text(named("derivation", new QTextBrowser))
{
    m_choice->setPlaceholderText(tr("The selection"));
    m_text->setAccessibleName(tr("Derivation"));
    m_text->setProperty("role", "card");
    m_text->document()->setDocumentMargin(9);
    auto* copy = makeButton("copyDerivation", tr("Copy"), tr("Copy the derivation as plain text"));
    arrange(this, vbox({hbox({{m_choice, 1}, copy}), m_text}), {0, 2, 6, 0});

    connect(m_choice, &QComboBox::activated, this, [this](int index) { showTopic(m_topics[index].topic); });
    connect(copy, &QPushButton::clicked, this, [this] {
        if (m_evaluation)
            QApplication::clipboard()->setText(toQt(textOf(explanationOf(*m_evaluation, m_topic))));
    });
}

void ExplanationView::setEvaluation(std::shared_ptr<const Evaluation> evaluation)
{
    m_evaluation = std::move(evaluation);
    if (std::holds_alternative<Stretch>(m_topic) ||
        (m_evaluation && deviceOf(m_topic) >= std::ssize(m_evaluation->result.devices)))
        m_topic = Metric::StepTime;
    refresh();
}

void ExplanationView::showTopic(const Topic& topic)
{
    m_topic = topic;
    refresh();
}

void ExplanationView::showEvent(QShowEvent* /*event*/)
{
    refresh();
}

void ExplanationView::changeEvent(QEvent* event)
{
    if (event->type() == QEvent::PaletteChange)
        refresh();
}

void ExplanationView::refresh()
{
    if (!isVisible())
        return;
    m_choice->clear();
    if (!m_evaluation) {
        m_text->setPlainText(tr("Choose a valid strategy to see how its numbers come about."));
        return;
    }
    m_topics = topicsOf(*m_evaluation, deviceOf(m_topic));
    const auto placeOfTopic = [this] { return std::ranges::find(m_topics, m_topic, &NamedTopic::topic); };
    if (placeOfTopic() == m_topics.end() && !std::holds_alternative<Stretch>(m_topic))
        m_topic = Metric::StepTime;
    for (const NamedTopic& named : m_topics)
        m_choice->addItem(toQt(named.label));
    m_choice->setCurrentIndex(placeOfTopic() == m_topics.end() ? -1
                                                               : static_cast<int>(placeOfTopic() - m_topics.begin()));
    m_text->setHtml(htmlOf(explanationOf(*m_evaluation, m_topic), themeOf(palette())));
}

} // namespace shardscope
