#include "app/window/application.h"

#include "app/window/main_window.h"
#include "core/base/posix.h"
#include "widgets/theme/qt_text.h"

#include <QApplication>
#include <QIcon>
#include <QPainter>
#include <QSettings>
#include <QSvgRenderer>

#include <clocale>
#include <shardscope/version.h>

namespace shardscope {
namespace {

/// Qt remarks on a missing runtime folder or locale, as under cron, and on what its offscreen platform cannot do. None
/// matters here, and stderr is for what the user can act on.
void dropIdleRemarks()
{
    static const QtMessageHandler standard =
        qInstallMessageHandler([](QtMsgType type, const QMessageLogContext& context, const QString& message) {
            if (!message.startsWith(u"QStandardPaths:") && !message.startsWith(u"Detected locale") &&
                !message.startsWith(u"This plugin does not support"))
                standard(type, context, message);
        });
}

QIcon programIcon()
{
    QPixmap pixmap(128, 128);
    pixmap.fill(Qt::transparent);
    QPainter painter(&pixmap);
    QSvgRenderer(QStringLiteral(":/shardscope.svg")).render(&painter);
    painter.end();
    return {pixmap};
}

} // namespace

std::unique_ptr<QApplication> startApplication(DisplayUse display)
{
    const auto isSet = [](const char* variable) { return !qEnvironmentVariableIsEmpty(variable); };
    if (display == DisplayUse::None)
        qputenv("QT_QPA_PLATFORM", "offscreen");
    else if (!isSet("DISPLAY") && !isSet("WAYLAND_DISPLAY") && !isSet("QT_QPA_PLATFORM"))
        throw std::runtime_error(
            "there is no display to open the window on. Set DISPLAY, or use a command: see `shardscope --help`.");

    dropIdleRemarks();
    // Every edit frees one step's record and builds the next, which else costs a long pipeline milliseconds a redraw.
    posix::keepFreedMemory();

    // Qt keeps references to these, and must not take our arguments for its own.
    static std::string name = "shardscope";
    static std::array<char*, 2> arguments{name.data(), nullptr};
    static int count = 1;
    auto application = std::make_unique<QApplication>(count, arguments.data());
    // Qt has just taken the user's locale, whose decimal comma the C library would put into our files.
    std::setlocale(LC_NUMERIC, "C");
    QApplication::setOrganizationName(toQt(name));
    QApplication::setApplicationName(toQt(name));
    QApplication::setApplicationDisplayName(QStringLiteral("Shardscope"));
    QApplication::setApplicationVersion(toQt(programVersion()));
    QApplication::setWindowIcon(programIcon());
    QApplication::setStyle(QStringLiteral("Fusion"));
    return application;
}

int runWindow(const std::vector<std::string>& files)
{
    const std::unique_ptr<QApplication> application = startApplication(DisplayUse::Screen);
    QSettings settings;
    MainWindow window(settings);
    window.show();
    window.begin(files);
    return QApplication::exec();
}

} // namespace shardscope
