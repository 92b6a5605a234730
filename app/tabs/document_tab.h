#pragma once

#include "core/base/enums.h"
#include "core/base/input_error.h"

#include <QWidget>

namespace shardscope {

/// The plan's views come first, and then the kinds of document.
enum class Tab : std::uint8_t {
    Overview,
    Mesh,
    Search,
    Compare,
    Tensors,
    Schedule,
    Results,
    Profiles,
    Accuracy,
    Trace,
    Study,
    Guide
};

constexpr auto namesOf(Tab)
{
    return std::to_array<EnumName>({{"overview", "Plan"},
                                    {"mesh", "Mesh"},
                                    {"search", "Search"},
                                    {"compare", "Compare"},
                                    {"tensors", "Tensors"},
                                    {"schedule", "Schedule"},
                                    {"results", "Results"},
                                    {"profiles", "Profiles"},
                                    {"accuracy", "Accuracy"},
                                    {"trace", "Trace"},
                                    {"study", "Study"},
                                    {"guide", "Guide"}});
}

/// Something that was opened, with a tab, a summary and controls of its own.
class DocumentTab : public QWidget {
    Q_OBJECT

public:
    using QWidget::QWidget;

    virtual Tab kind() const = 0;
    /// Empty while it holds nothing.
    virtual QString name() const = 0;
    /// The plan's controls stand beside a document only while this is so.
    virtual bool usesPlan() const { return false; }

Q_SIGNALS:
    /// Any of the above.
    void changed();
    void noted(const shardscope::Warnings& notes);
    void failed(const QString& message);
};

} // namespace shardscope
