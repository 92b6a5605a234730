#pragma once

#include "core/syntax/json_writing.h"
#include "widgets/export/exported_figure.h"

#include <QHash>

namespace shardscope {

/// The SVG drawings of a web page. Those of one lesson have most of their elements in common, so each element is stored
/// once, and a drawing is a list of their numbers.
class DrawingStore {
public:
    /// Returns the drawing's number.
    int add(ExportedFigure& print);

    /// About what they take in the page.
    std::size_t bytes() const { return m_bytes; }
    /// An object with "elements" and "drawings".
    JsonValue json() const;

private:
    QHash<QString, int> m_numbers;
    std::vector<std::string> m_elements;
    std::vector<std::vector<int>> m_drawings;
    std::size_t m_bytes = 0;
};

} // namespace shardscope
