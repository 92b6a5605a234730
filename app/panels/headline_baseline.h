#pragma once

#include "core/explore/comparison.h"
#include "widgets/basics/latest_job.h"

namespace shardscope {

class Document;
class Headline;

/// Tells the headline what to compare with: the ticked pin, or in a lesson the scene before.
class HeadlineBaseline final : public QObject {
    Q_OBJECT

public:
    HeadlineBaseline(Document& document, Headline& headline);

    /// Nothing goes back to the pin.
    void setSceneBefore(const std::optional<Readings>& before);

private:
    void show();

    Document& m_document;
    Headline& m_headline;
    std::optional<Readings> m_beforeScene;
    LatestJob m_job;
};

} // namespace shardscope
