#pragma once

#include "core/search/space.h"
#include "core/syntax/flags.h"

#include <QWidget>

class QToolButton;

namespace shardscope {

/// A field for each dimension of a search, to fix it or to bound it.
class SpaceEditor final : public QWidget {
    Q_OBJECT

public:
    explicit SpaceEditor(QWidget* parent = nullptr);

    const SearchSpace& space() const { return m_space; }

    /// The limits, as `search` takes them.
    const Flags& flags() const { return m_flags; }

    /// How many dimensions differ from a new space's.
    int limitCount() const;
    void reset();

Q_SIGNALS:
    void changed();

    /// A field cannot be read, and its dimension stays as it was.
    void refused(const QString& message);

private:
    QWidget* makeCountField(SettingId dimension);
    QWidget* makeChoiceField(SettingId dimension);
    void readChoices(SettingId dimension, QToolButton& button);
    void allow(SettingId dimension, const Allowed& allowed, const std::string& text);

    SearchSpace m_space;
    Flags m_flags;
};

} // namespace shardscope
