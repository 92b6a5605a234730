qt_add_library(shardscope_widgets STATIC)
add_folders(shardscope_widgets theme basics canvas export figures/timeline figures/step figures/runs figures/teaching
    report controls)
target_compile_options(shardscope_widgets PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
# What a frame spends its time in is fully optimised, which a header precompiled at -O1 cannot serve.
set_source_files_properties(canvas/rect_painter.cpp figures/timeline/band_painter.cpp
    figures/timeline/timeline_layout.cpp figures/timeline/timeline_painter.cpp PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O2>
    SKIP_PRECOMPILE_HEADERS ON)
set_target_properties(shardscope_widgets PROPERTIES AUTOMOC ON)
target_link_libraries(shardscope_widgets PUBLIC shardscope_core Qt6::Widgets Qt6::Concurrent Qt6::Charts Qt6::Svg
    PRIVATE GIF::GIF)
target_compile_definitions(shardscope_widgets PUBLIC QT_NO_KEYWORDS QT_DISABLE_DEPRECATED_BEFORE=0x060400)
target_precompile_headers(shardscope_widgets PRIVATE ${SHARDSCOPE_QT_HEADERS})
qt_add_resources(shardscope_widgets resources BASE ${PROJECT_SOURCE_DIR}/resources PREFIX /
    FILES ${PROJECT_SOURCE_DIR}/resources/shardscope.svg ${PROJECT_SOURCE_DIR}/resources/style.qss
    ${PROJECT_SOURCE_DIR}/resources/page.css ${PROJECT_SOURCE_DIR}/resources/page.js ${PROJECT_SOURCE_DIR}/resources/figure.py)
