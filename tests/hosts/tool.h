#pragma once

extern int tool_allreduces;
