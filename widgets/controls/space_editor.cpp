#include "widgets/controls/space_editor.h"

#include "core/base/input_error.h"
#include "core/base/ranges.h"
#include "core/base/text.h"
#include "widgets/basics/controls.h"
#include "widgets/theme/qt_text.h"

#include <QGridLayout>
#include <QMenu>
#include <QWidgetAction>

namespace shardscope {
namespace {

constexpr int rowsOfFields = 5;

bool isSize(SettingId dimension)
{
    return dimension == SettingId::Gpus || dimension == SettingId::GlobalBatch;
}

/// What an empty field stands for.
QString placeholderOf(SettingId dimension)
{
    const Allowed usual = SearchSpace().allowed[dimension];
    if (isSize(dimension))
        return SpaceEditor::tr("as set");
    return usual.isAny() ? SpaceEditor::tr("any") : toQt(formatCounts(usual.among({})));
}

QString helpOf(SettingId dimension)
{
    if (isSize(dimension))
        return SpaceEditor::tr(
            "Search several in place of the scenario's own: a list such as 64,96,128, a range that doubles such "
            "as 64..512, or one with a step such as 64..256:32.");
    return SpaceEditor::tr("Fix it (8), list values (2,4,8), bound it (2..8, ..8, 4..), or write \"any\".%1")
        .arg(placeholderOf(dimension).startsWith('0') ? SpaceEditor::tr(" 0 is off.") : QString());
}

} // namespace

SpaceEditor::SpaceEditor(QWidget* parent) : QWidget(parent)
{
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins({});
    grid->setVerticalSpacing(3);
    int index = -1;
    for (const Setting* setting : settingsWith(Use::Searched)) {
        const SettingId dimension = setting->id;
        ++index;
        QWidget* field =
            settingOf(dimension).domain.names.empty() ? makeCountField(dimension) : makeChoiceField(dimension);
        field->setObjectName(QStringLiteral("limit_") + toQt(setting->key));
        field->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        QLabel* label = plainLabel(toQt(settingOf(dimension).label));
        label->setBuddy(field);
        grid->addWidget(label, index % rowsOfFields, index / rowsOfFields * 2, Qt::AlignRight);
        grid->addWidget(field, index % rowsOfFields, index / rowsOfFields * 2 + 1);
        grid->setColumnStretch(index / rowsOfFields * 2 + 1, 1);
    }
    auto* clear = onClick(makeButton<QToolButton>("clearLimits", tr("Clear"), tr("Search everything again")), this,
                          &SpaceEditor::reset);
    grid->addWidget(clear, rowsOfFields - 1, (index + 1) / rowsOfFields * 2 + 1, Qt::AlignRight);
}

QWidget* SpaceEditor::makeCountField(SettingId dimension)
{
    QLineEdit* edit = lineEdit({}, tr("Limit on %1").arg(toQt(settingOf(dimension).label)), helpOf(dimension),
                               placeholderOf(dimension));
    connect(edit, &QLineEdit::editingFinished, this, [this, edit, dimension] {
        const std::string text = edit->text().trimmed().toStdString();
        try {
            allow(dimension,
                  text.empty() ? SearchSpace().allowed[dimension]
                               : parseAllowed(dimension, text, settingOf(dimension).label),
                  text);
        } catch (const InputError& error) {
            Q_EMIT refused(toQt(error.what()));
        }
    });
    return edit;
}

QWidget* SpaceEditor::makeChoiceField(SettingId dimension)
{
    auto* button = new QToolButton(this);
    button->setPopupMode(QToolButton::InstantPopup);
    button->setMenu(new QMenu(button));
    button->setText(tr("usual"));
    explain(*button, tr("Limit on %1").arg(toQt(settingOf(dimension).label)),
            tr("Tick the ones to try. With none ticked, all that suit the scenario are tried."));
    for (const EnumName& name : settingOf(dimension).domain.names) {
        // Boxes in place of checkable actions, so that the menu stays open for the next one.
        auto* box = new QCheckBox(withoutMnemonics(toQt(name.label)));
        box->setObjectName(toQt(name.key));
        box->setProperty("role", "inMenu");
        auto* action = new QWidgetAction(button);
        action->setDefaultWidget(box);
        button->menu()->addAction(action);
        connect(box, &QCheckBox::toggled, this, [this, dimension, button] { readChoices(dimension, *button); });
    }
    return button;
}

void SpaceEditor::readChoices(SettingId dimension, QToolButton& button)
{
    const std::span<const EnumName> names = settingOf(dimension).domain.names;
    std::vector<int> ticked;
    for (int index = 0; index < std::ssize(names); ++index) {
        if (button.menu()->findChild<QCheckBox*>(toQt(names[index].key))->isChecked())
            ticked.push_back(index);
    }
    button.setText(ticked.empty()       ? tr("usual")
                   : ticked.size() == 1 ? toQt(names[ticked.front()].label)
                                        : tr("%1 of %2").arg(ticked.size()).arg(names.size()));
    allow(dimension, Allowed::only(ticked),
          joined(mapped(ticked, [&](int index) { return std::string(names[index].key); }),
                 settingOf(dimension).domain.combines ? "/" : ","));
}

void SpaceEditor::allow(SettingId dimension, const Allowed& allowed, const std::string& text)
{
    const Setting& setting = settingOf(dimension);
    // A switch has a flag for each of its positions, and none for both.
    const bool isSwitch = setting.domain.type == Domain::Type::Switch;
    const std::string offFlag = "--no-" + setting.flag().substr(2);
    m_flags.erase(setting.flag());
    m_flags.erase(offFlag);
    if (isSwitch && allowed.single())
        m_flags[allowed.contains(1) ? setting.flag() : offFlag] = "";
    else if (!isSwitch && !text.empty())
        m_flags[setting.flag()] = text;
    m_space.allowed[dimension] = allowed;
    Q_EMIT changed();
}

int SpaceEditor::limitCount() const
{
    const SearchSpace usual;
    return static_cast<int>(std::ranges::count_if(allOf<SettingId>(), [&](SettingId dimension) {
        return m_space.allowed[dimension] != usual.allowed[dimension];
    }));
}

void SpaceEditor::reset()
{
    {
        const QSignalBlocker quiet(this);
        for (QLineEdit* edit : findChildren<QLineEdit*>())
            edit->clear();
        for (QCheckBox* box : findChildren<QCheckBox*>())
            box->setChecked(false);
    }
    m_space = {};
    m_flags.clear();
    Q_EMIT changed();
}

} // namespace shardscope
