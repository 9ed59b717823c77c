"""A directory of invented Chinese hotels, for crawls with the shipped tagger."""

from itertools import product

from tests.support import page

_BRANDS = ["望江", "金桥", "海棠", "瑞丰", "锦华", "东湖", "松鹤", "长安", "紫荆", "天悦"]
_KINDS = ["大酒店", "宾馆", "商务酒店", "大饭店"]
_DISTRICTS = ["南京市鼓楼区", "杭州市西湖区", "成都市武侯区", "武汉市江汉区", "西安市雁塔区"]
_ROADS = ["中山北路", "人民路", "建设大道", "解放东路", "文化街", "长江路", "和平路"]


def hotel_site(size):
    """Return the pages, and the name and address on each hotel's page."""
    pages, places = {}, {}
    for number, (city, brand, kind) in zip(
        range(size), product(_DISTRICTS, _BRANDS, _KINDS), strict=False
    ):
        name, address = city[:2] + brand + kind, f"{city}{_ROADS[number % 7]}{number + 3}号"
        places[f"/hotel/{number}"] = (name, address)
        pages[f"/hotel/{number}"] = (
            '<html><meta charset="utf-8"><title>酒店详情</title><body><nav>首页 酒店 登录</nav>'
            f"<h1>{name}</h1><dl><dt>地址</dt><dd>{address}</dd><dt>电话</dt>"
            f"<dd>025-8330{number:04}</dd><dt>客房</dt><dd>{40 + number}间</dd></dl></body></html>"
        )
    return {"/": page("Hotels", *pages), **pages}, places
