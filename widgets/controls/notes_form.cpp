#include "widgets/controls/notes_form.h"

#include "widgets/basics/controls.h"
#include "widgets/theme/qt_text.h"

#include <QFormLayout>

namespace shardscope {

NotesForm::NotesForm(const Figure& figure, const FigureFlags& flags, const QStringList& companions, QWidget* parent)
    : QWidget(parent), m_form(new QFormLayout(this)), m_flags(flags)
{
    m_form->setContentsMargins(0, 6, 0, 0);
    const QString places = figure.hasAxes()
                               ? tr("Places are in the figure's own units, with a time in ms and bars counted from 0.")
                               : tr("Places are in percent of the drawing, from its lower left corner.");
    addField("--note", tr("Notes"), tr("A place and a text. Put ; between several. %1").arg(places), tr("x,y=Text"));
    addField("--arrow", tr("Arrows"), tr("From one place to another, perhaps with a text. %1").arg(places),
             tr("x,y>x,y=Text"));
    if (figure.axisFreedom().front() != AxisFreedom::None)
        addAxis("x");
    if (figure.axisFreedom().back() != AxisFreedom::None)
        addAxis("y");
    if (!companions.isEmpty()) {
        addField("--with", tr("Beside it"),
                 tr("Other figures of the scenario, as (b), (c) and so on: %1").arg(companions.join(u", ")),
                 tr("memory,mesh"));
        addField("--columns", tr("Columns"), tr("How many of those figures stand side by side"), tr("As many as fit"));
    }
    QLabel* hint = paragraph("placesHint", "muted");
    hint->setText(places);
    m_form->addRow(hint);
    std::erase_if(m_flags, [this](const auto& flag) { return findChild<QWidget*>(toQt(flag.first)) == nullptr; });
}

void NotesForm::addField(const std::string& flag, const QString& label, const QString& help, const QString& example)
{
    QLineEdit* edit = lineEdit(toQt(flag), label, help, example);
    edit->setText(m_flags.contains(flag) ? toQt(m_flags.at(flag)) : QString());
    m_form->addRow(label, edit);
    connect(edit, &QLineEdit::textChanged, this, [this, flag](const QString& text) {
        m_flags[flag] = text.trimmed().toStdString();
        Q_EMIT changed();
    });
}

void NotesForm::addAxis(const char* name)
{
    const std::string prefix = std::string("--") + name;
    const std::string flag = prefix + "-unit";
    QComboBox* unit =
        comboBox(toQt(flag), tr("%1 unit").arg(name), tr("What the axis is written in"), enumNames<AxisUnit>);
    unit->insertItem(0, tr("Its own"));
    const std::optional<AxisUnit> chosen = choiceIn<AxisUnit>(m_flags, flag);
    unit->setCurrentIndex(chosen ? 1 + static_cast<int>(*chosen) : 0);
    m_form->addRow(unit->accessibleName(), unit);
    connect(unit, &QComboBox::currentIndexChanged, this, [this, flag](int index) {
        m_flags[flag] = index > 0 ? keyOf(static_cast<AxisUnit>(index - 1)) : "";
        Q_EMIT changed();
    });
    addField(prefix + "-ticks", tr("%1 ticks").arg(name), tr("Their values, each perhaps with a label of its own"),
             tr("0,20,40=Text"));
    addField(prefix + "-line", tr("%1 lines").arg(name), tr("Reference lines at these values. Put ; between several."),
             tr("80=Text"));
}

FigureFlags NotesForm::flags() const
{
    FigureFlags given = m_flags;
    std::erase_if(given, [](const auto& flag) { return flag.second.empty(); });
    return given;
}

} // namespace shardscope
