#pragma once

#include "widgets/canvas/figure.h"

#include <QWidget>

class QFormLayout;

namespace shardscope {

/// A figure's notes, arrows and reference lines, the units and ticks of its axes, and the figures beside it. Each
/// control holds the value of one flag.
class NotesForm final : public QWidget {
    Q_OBJECT

public:
    /// `companions` are the kinds of figure that can stand beside it.
    NotesForm(const Figure& figure, const FigureFlags& flags, const QStringList& companions, QWidget* parent = nullptr);

    FigureFlags flags() const;

Q_SIGNALS:
    void changed();

private:
    void addField(const std::string& flag, const QString& label, const QString& help, const QString& example);
    void addAxis(const char* name);

    QFormLayout* m_form;
    FigureFlags m_flags;
};

} // namespace shardscope
