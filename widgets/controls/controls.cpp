#include "widgets/controls/controls.h"

#include "widgets/theme/qt_text.h"

namespace shardscope {

QToolButton* viewButton(QButtonGroup& group, const QString& key, const QString& text, const QString& help)
{
    auto* made = makeButton<QToolButton>(key, text, help, "quiet");
    made->setCheckable(true);
    made->setChecked(group.buttons().isEmpty());
    made->setFocusPolicy(Qt::StrongFocus);
    group.addButton(made, static_cast<int>(group.buttons().size()));
    return made;
}

QComboBox* comboBox(const QString& key, const QString& name, const QString& help, std::span<const EnumName> choices,
                    int chosen)
{
    auto* box = described(new QComboBox, key, name, help);
    box->setMaxVisibleItems(30);
    for (const EnumName& choice : choices)
        box->addItem(toQt(choice.label));
    box->setCurrentIndex(chosen);
    return box;
}

QLineEdit* lineEdit(const QString& key, const QString& name, const QString& help, const QString& placeholder)
{
    auto* edit = described(new QLineEdit, key, name, help);
    edit->setPlaceholderText(placeholder);
    return edit;
}

QProgressBar* thinProgressBar(const QString& name)
{
    auto* bar = new QProgressBar;
    bar->setTextVisible(false);
    bar->setFixedHeight(10);
    bar->setAccessibleName(name);
    return bar;
}

QLabel* paragraph(const QString& key, const char* role, int fewestLines)
{
    QLabel* label = named(key, plainLabel({}, role));
    label->setWordWrap(true);
    if (fewestLines > 0)
        label->setMinimumHeight(fewestLines * label->fontMetrics().lineSpacing() + 2);
    return label;
}

} // namespace shardscope
