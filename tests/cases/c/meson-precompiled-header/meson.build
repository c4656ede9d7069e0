project('postage', 'c')
python = import('python').find_installation(pure: false)
python.extension_module('postage', 'src/postage.c', c_pch: 'pch/common.h', install: true)
