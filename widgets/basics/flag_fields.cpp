#include "widgets/basics/flag_fields.h"

#include "widgets/theme/qt_text.h"

#include <QLineEdit>

namespace shardscope {

QLineEdit* FlagFields::add(std::string_view flag, QLineEdit* edit)
{
    return m_fields.emplace_back(flag, edit).second;
}

void FlagFields::show(const Flags& flags) const
{
    for (const auto& [flag, edit] : m_fields) {
        edit->setText(flags.contains(flag) ? toQt(flags.at(flag)) : QString());
        edit->setCursorPosition(0);
    }
}

Flags FlagFields::read(Flags others) const
{
    for (const auto& [flag, edit] : m_fields) {
        others.erase(flag);
        if (const QString text = edit->text().trimmed(); !text.isEmpty())
            others[flag] = text.toStdString();
    }
    return others;
}

} // namespace shardscope
