#include "app/panels/headline_baseline.h"

#include "app/document/document.h"
#include "core/plan/validity.h"
#include "widgets/controls/headline.h"
#include "widgets/theme/qt_text.h"

namespace shardscope {

HeadlineBaseline::HeadlineBaseline(Document& document, Headline& headline) : m_document(document), m_headline(headline)
{
    connect(&document, &Document::attachmentsChanged, this, &HeadlineBaseline::show);
}

void HeadlineBaseline::setSceneBefore(const std::optional<Readings>& before)
{
    m_beforeScene = before;
    show();
}

void HeadlineBaseline::show()
{
    m_job.abandon();
    const Attachments& attachments = m_document.attachments();
    if (m_beforeScene || !attachments.baseline ||
        !violations(attachments.pins[*attachments.baseline].scenario).empty()) {
        m_headline.setBaseline(m_beforeScene ? std::optional(Headline::Baseline{tr("before"), *m_beforeScene})
                                             : std::nullopt);
        return;
    }
    m_job.start(tr("Simulating the baseline"),
                [this, pins = attachments.pins, index = attachments.baseline.value_or(0)](LatestJob::Control&) {
                    // A lone pin has nothing to be told apart from.
                    const Pin pin = namedWith(pins, pins[index].scenario)[index];
                    const QString name = pins.size() == 1 && pins.front().name.empty() ? tr("the pin") : toQt(pin.name);
                    return [this, name, readings = readingsOf(pin.scenario)] {
                        m_headline.setBaseline(Headline::Baseline{name, readings});
                    };
                });
}

} // namespace shardscope
