#include "app/panels/part_row.h"

#include "core/presets/presets.h"
#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/theme/qt_text.h"

#include <QAbstractItemView>
#include <QCompleter>
#include <QEvent>

namespace shardscope {

PartRow::PartRow(ScenarioPart part, OwnFormat format, const QString& help, QWidget* parent)
    : QWidget(parent), m_names(comboBox(toQt(keyOf(part)), toQt(labelOf(part)), help))
{
    m_names->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    m_names->addItems(toQt(presetNames(format)));
    if (format == OwnFormat::Model)
        makeFiltering();
    connect(m_names, &QComboBox::activated, this, [this](int index) {
        if (!m_names->itemData(index).isValid())
            Q_EMIT presetChosen(m_names->itemText(index));
    });

    const QString key = toQt(keyOf(part));
    auto* edit =
        described(new QToolButton, "edit_" + key, tr("Edit the %1").arg(key), tr("Edit the %1's figures").arg(key));
    edit->setText(QStringLiteral("…"));
    connect(edit, &QToolButton::clicked, this, &PartRow::editRequested);

    QLabel* label = plainLabel(toQt(labelOf(part)));
    label->setBuddy(m_names);
    label->setFixedWidth(fontMetrics().horizontalAdvance(toQt(labelOf(ScenarioPart::Cluster))) + 6);
    arrange(this, hbox({label, {m_names, 1}, edit}, 3));
}

void PartRow::makeFiltering()
{
    m_names->setEditable(true);
    m_names->setInsertPolicy(QComboBox::NoInsert);
    m_names->completer()->setCompletionMode(QCompleter::PopupCompletion);
    m_names->completer()->setFilterMode(Qt::MatchContains);
    for (QAbstractItemView* list : {m_names->view(), m_names->completer()->popup()})
        list->setMinimumWidth(m_names->view()->sizeHintForColumn(0) + 4 * fontMetrics().averageCharWidth());
    m_names->lineEdit()->setPlaceholderText(tr("Type to filter"));
    m_names->installEventFilter(this);
    connect(m_names->lineEdit(), &QLineEdit::editingFinished, this, [this] {
        if (m_names->findText(m_names->currentText(), Qt::MatchFixedString) < 0)
            m_names->setEditText(m_names->itemText(m_names->currentIndex()));
    });
}

bool PartRow::eventFilter(QObject* /*field*/, QEvent* event)
{
    // So that typing replaces the name. The click that gave the focus would undo a selection made now.
    if (event->type() == QEvent::FocusIn)
        QMetaObject::invokeMethod(m_names->lineEdit(), &QLineEdit::selectAll, Qt::QueuedConnection);
    return false;
}

void PartRow::showName(const std::string& name)
{
    if (m_names->itemData(0).isValid())
        m_names->removeItem(0);
    if (m_names->findText(toQt(name)) < 0)
        m_names->insertItem(0, toQt(name), true);
    m_names->setCurrentIndex(m_names->findText(toQt(name)));
    if (m_names->isEditable())
        m_names->setEditText(toQt(name));
}

} // namespace shardscope
