#include "widgets/figures/timeline/find_bar.h"

#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/theme/qt_text.h"

#include <QBoxLayout>
#include <QKeyEvent>
#include <QLabel>
#include <QLineEdit>
#include <QToolButton>

namespace shardscope {

FindBar::FindBar(QWidget* parent)
    : QFrame(parent),
      m_words(lineEdit("findSpans", tr("Find spans"),
                       tr("Words of a span's name or kind. Enter goes to the next, and Shift+Enter back."),
                       tr("Such as all-gather"))),
      m_count(named("spanCount", plainLabel({}, "muted")))
{
    setProperty("role", "floating");
    setAttribute(Qt::WA_NoMousePropagation);
    setAccessibleName(tr("Find spans"));
    // A click on its buttons would otherwise give the focus to the timeline.
    setFocusPolicy(Qt::ClickFocus);
    setFocusProxy(m_words);
    m_words->setFixedWidth(fontMetrics().horizontalAdvance(m_words->placeholderText()) + 16);
    m_count->setMinimumWidth(fontMetrics().horizontalAdvance(tr("0,000 spans, 00.0% of the time")));
    const auto button = [this](const char* key, const QString& sign, const QString& name, const auto& action) {
        auto* made = makeButton<QToolButton>(key, sign, name, "quiet");
        made->setAccessibleName(name);
        return onClick(made, this, action);
    };
    arrange(this,
            hbox({m_words, m_count,
                  button("previousSpan", QStringLiteral("◀"), tr("Previous span"),
                         [this] { Q_EMIT stepRequested(Seek::Backwards); }),
                  button("nextSpan", QStringLiteral("▶"), tr("Next span"),
                         [this] { Q_EMIT stepRequested(Seek::Forwards); }),
                  button("closeFind", QStringLiteral("×"), tr("Stop finding"), &FindBar::dismiss)},
                 4),
            {3, 1, 2, 1});
    connect(m_words, &QLineEdit::textChanged, this, &FindBar::wordsChanged);
}

void FindBar::open(const QString& words)
{
    if (!words.isEmpty())
        m_words->setText(words);
    show();
    m_words->selectAll();
    m_words->setFocus();
}

void FindBar::dismiss()
{
    m_words->clear();
    parentWidget()->setFocus();
    hide();
}

QString FindBar::words() const
{
    return m_words->text().trimmed();
}

void FindBar::showCount(const SpanMatches* matches)
{
    m_count->setText(matches != nullptr
                         ? tr("%1, %2 of the time")
                               .arg(toQt(formatCount(matches->count, "span")), toQt(formatPercent(matches->share)))
                         : QString());
}

/// No key goes on to the timeline, where it would pan or zoom.
void FindBar::keyPressEvent(QKeyEvent* event)
{
    if (event->key() == Qt::Key_Escape)
        dismiss();
    else if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter)
        Q_EMIT stepRequested(event->modifiers().testFlag(Qt::ShiftModifier) ? Seek::Backwards : Seek::Forwards);
}

} // namespace shardscope
