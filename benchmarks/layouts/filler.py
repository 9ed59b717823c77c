"""What the layouts are filled with: real shops, and made-up text that could be taken for them."""

import re
from types import SimpleNamespace

from markupsafe import Markup, escape

_DISTRICTS = "黄浦区 徐汇区 长宁区 静安区 普陀区 虹口区 杨浦区 闵行区 宝山区 浦东新区"
_KINDS = "健身中心 瑜伽 游泳馆 羽毛球馆 外语培训 琴行 美术培训 驾校 武术场馆 早教中心 台球馆 舞蹈"
_STATIONS = "人民广场 中山公园 世纪大道 漕宝路 四平路 镇坪路 龙阳路 陕西南路 五角场 莘庄"
_PRODUCTS = "单人体验课 十次卡 暑期集训营 一对一私教 年度会员 亲子套餐 场地两小时 入门小班"
_SENTENCES = (
    "环境干净整洁，老师也很有耐心。",
    "周末人比较多，建议提前一天预约。",
    "设施去年全部更新过，停车也方便。",
    "课程按年龄分班，每班不超过八人。",
    "离地铁站不远，下班以后过去正合适。",
    "价格在上海算是中等，经常有活动。",
    "自开业以来已经服务了上万名学员。",
)


class Filler:
    """Each public attribute is a name that templates can use."""

    districts = tuple(_DISTRICTS.split())

    def __init__(self, shops, random):
        self._shops = shops
        self._random = random
        self.records = []
        self.pick = random.choice
        self.number = random.randint

    def chance(self, probability):
        return self._random.random() < probability

    def mention(self):
        name, address = self.pick(self._shops)
        return SimpleNamespace(name=name, address=address, street=address)

    def place(self, lacking=0.0, full=False, prefix="", name=None, address=None):
        place = self.mention()
        place.name = name or place.name
        prefix = "上海市" + self.district() if full else prefix
        place.address = None if self.chance(lacking) else address or prefix + place.street
        self.records.append((place.name, place.address))
        return place

    def places(self, least, most, **options):
        return [self.place(**options) for _ in range(self.number(least, most))]

    def neighbours(self, least, most):
        return self.places(least, most, address=self.mention().address)

    def company(self):
        brand = "".join(self._random.sample("华瑞恒信达嘉盛源泰宏鑫博远景诚安", 2))
        trade = self.pick(["物业管理", "体育发展", "教育科技", "文化传播", "投资"])
        return f"上海{brand}{trade}有限公司"

    def district(self):
        return self.pick(self.districts)

    def kind(self):
        return self.pick(_KINDS.split())

    def product(self):
        return self.pick(_KINDS.split()) + self.pick(_PRODUCTS.split())

    def person(self):
        return self.pick("王李张刘陈杨赵黄周吴") + self.pick(["先生", "女士", "建国", "晓燕", "伟"])

    def directions(self):
        line, station = self.number(1, 13), self.pick(_STATIONS.split())
        return f"地铁{line}号线{station}站{self.number(1, 8)}号口步行{self.number(1, 9)}00米"

    def headline(self):
        news = self.pick(["报名人数创新高", "行业迎来新规", "该怎么选", "消费提示发布"])
        return self.district() + self.kind() + news

    def blurb(self):
        return "".join(self._random.sample(_SENTENCES, self.number(1, 3)))

    def phone(self):
        return f"021-0000{self.number(0, 9999):04}"

    def date(self):
        return f"{self.number(2015, 2024)}-{self.number(1, 12):02}-{self.number(1, 28):02}"

    def hours(self):
        return f"周一至周日 {self.number(6, 10)}:00-{self.number(17, 23)}:00"

    def price(self):
        return f"{self.number(30, 3000)}元"

    def rating(self):
        return f"{self.number(30, 50) / 10}分"

    def token(self):
        return "css-" + "".join(self._random.choices("abcdefghijkmnpqrstuvwxyz0123456789", k=6))

    def highlight(self, text):
        return Markup(re.sub("健身|教育|培训|中心|广场", r"<em>\g<0></em>", str(escape(text))))
